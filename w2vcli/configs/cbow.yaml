# The defaults for CBOW, to copy from. `w2vcli train --help` explains every key.

# corpus: [text.txt]   # paths are relative to this file
# output: model

model: cbow
loss: negative       # or hierarchical, or softmax
dim: 100
negative: 5          # noise words for each window
ns_exponent: 0.75
min_count: 5
seed: 1

# Left out, these are chosen to fit the corpus. The values shown are those for 17 million words.
# boundary: line   # or paragraph, as for hard-wrapped prose, or file
# window: 10
# sample: 3e-5     # more for a small vocabulary, and none below 250 words
# epochs: 13       # more for a smaller corpus, fewer for a larger one
# lr: 0.25
# vectors: sum
# tokenizer: words   # naming it turns off the check for ids that it would alter
