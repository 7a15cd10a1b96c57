# The best vectors that we have found for 100 MB of text, in about four times the default's time.
model: cbow
dim: 192
window: 12
negative: 11
ns_exponent: 0.7
sample: 5e-5
epochs: 16
lr: 0.17
