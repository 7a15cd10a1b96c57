# Good vectors in a few seconds for each 100 MB. For a small corpus the defaults are fast enough.
model: cbow
epochs: 2
