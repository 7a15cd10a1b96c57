# The best vectors that we have found for 100 MB of text, in about seven times the default's time.
model: cbow
dim: 192
window: 20
negative: 11
ns_exponent: 0.65
sample: 1e-3
epochs: 16
lr: 0.2
