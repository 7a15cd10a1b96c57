# The one-word model: each word predicts the next. Add --batch-size 1 for its exact updates.
model: cbow
loss: softmax
context: left
window: 1
fixed_window: true
sample: 0
min_count: 1
vectors: input
positions: false
rare_boost: 0
weight_decay: 0
