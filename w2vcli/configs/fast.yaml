# Good vectors in a few seconds for each 100 MB. For a small corpus the defaults are fast enough.
model: cbow
window: 6
epochs: 3
lr: 0.3
