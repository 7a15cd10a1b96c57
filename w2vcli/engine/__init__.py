"""The steps of word2vec/, fast: kernels, the blocked softmax, threads and their merging."""
