# The best vectors that we have found for 100 MB of text, in five times the default's time.
model: cbow
dim: 256
window: 16
negative: 11
epochs: 8
