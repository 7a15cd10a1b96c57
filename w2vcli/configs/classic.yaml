# The defaults of word2vec.c and gensim, for either model and for like-for-like comparisons.
# The rate stays automatic, because our CBOW needs a higher one.
tokenizer: whitespace
min_count: 5
dim: 100
window: 5
negative: 5
sample: 1e-3
epochs: 5
positions: false
rare_boost: 0
weight_decay: 0
