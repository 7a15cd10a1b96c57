# The defaults for skip-gram, to copy from. `w2vcli train --help` explains every key.

# corpus: [text.txt]   # paths are relative to this file
# output: model

model: skipgram
loss: negative       # or hierarchical, or softmax
dim: 100
negative: 5          # noise words for each window
min_count: 5
seed: 1

# Left out, these are chosen to fit the corpus. The values shown are those for 17 million words.
# boundary: line   # or paragraph, as for hard-wrapped prose, or file
# window: 4
# fixed_window: true
# sample: 3e-4     # more for a small corpus or vocabulary, and none below 250 words
# epochs: 7        # more for a smaller corpus, fewer for a larger one
# lr: 0.015
# runs: 1          # 2 or 4 for a small corpus, each of fewer epochs
# ns_exponent: 0.6
# positions: true
# rare_boost: 0.5
# weight_decay: 0.015
# vectors: smoothed
# tokenizer: words   # naming it turns off the check for ids that it would alter
