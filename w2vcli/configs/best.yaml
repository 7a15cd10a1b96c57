# The best vectors that we have found, in several times the default's time.
model: cbow
dim: 200
negative: 17
lr: 0.15
