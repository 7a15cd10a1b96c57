# For products, songs or graph nodes: one session or walk on each line, with ids kept as they are.
items: true
tokenizer: whitespace
sample: 0
