# The textbook CBOW model, with the exact softmax. Add --batch-size 1 for its exact updates.
model: cbow
loss: softmax
window: 2
fixed_window: true
sample: 0
min_count: 1
vectors: input
positions: false
rare_boost: 0
weight_decay: 0
