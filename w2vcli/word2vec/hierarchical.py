"""Hierarchical softmax: reach the true word by a series of two-way choices in a tree.

A tree has a row for each of its V - 1 inner nodes, with the node's two children. A child c >= 0 is
a later inner node, and c < 0 is the word ~c. Node 0 is the root, and output row n is node n's.
"""

from dataclasses import dataclass

import numpy as np

from w2vcli.word2vec.loss import Loss, log_sigmoid


@dataclass
class HierarchicalSoftmax(Loss):
    tree: np.ndarray
    rows_are_words = False

    def targets(self, words: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """The nodes from the root down to the word, each labelled with the branch to take."""
        (word,) = words
        path: list[np.ndarray] = []
        child = ~word
        while child != 0:
            path.insert(0, np.argwhere(self.tree == child)[0])
            child = path[0][0]
        nodes, branches = np.transpose(path)
        return nodes, branches

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Go down level by level. Branch 1 has the probability sigmoid(score), and 0 the rest."""
        of_words = np.zeros(len(self.tree) + 1)
        nodes, of_nodes = np.zeros(1, int), np.ones(1)
        while len(nodes):
            children = self.tree[nodes]
            reached = of_nodes[:, None] * np.exp(log_sigmoid(scores[nodes, None] * [-1, 1]))
            of_words[~children[children < 0]] = reached[children < 0]
            nodes, of_nodes = children[children >= 0], reached[children >= 0]
        return of_words

    def tables(self) -> dict[str, np.ndarray]:
        return {"tree": self.tree}


def huffman_tree(counts: np.ndarray) -> np.ndarray:
    """Keep joining the two rarest subtrees, which gives frequent words the shortest paths."""
    words = np.argsort(-counts, kind="stable").tolist()  # the rarest is last
    weights = np.maximum(counts, 1).tolist()
    children, totals = [], [0] * (len(counts) - 1)
    rarest_node = len(totals) - 1  # nodes are made from the last to the root, ever heavier
    for node in reversed(range(len(totals))):
        for _ in range(2):
            if words and (rarest_node == node or weights[words[-1]] <= totals[rarest_node]):
                totals[node] += weights[words[-1]]
                children.append(~words.pop())
            else:
                totals[node] += totals[rarest_node]
                children.append(rarest_node)
                rarest_node -= 1
    return np.array(children, np.int32).reshape(-1, 2)[::-1].copy()
