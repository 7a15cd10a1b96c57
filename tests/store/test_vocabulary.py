from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.store import vocabulary


@given(
    words=st.lists(st.text("a1 é", min_size=1, max_size=5), min_size=1, max_size=40, unique=True),
    page_bytes=st.integers(0, 30),
)
def test_words_and_rows_agree_across_pages(words, page_bytes):
    with mock.patch.object(vocabulary, "_PAGE_BYTES", page_bytes):
        found = vocabulary.Vocabulary.of(words, range(len(words)))
    assert [found.row(word) for word in ["b", *words]] == [None, *range(len(words))]
    assert [found.word(row) for row in np.arange(len(found))] == found.words == words
    assert found.counts.tolist() == list(range(len(words)))
    assert found.head(3).words == words[:3]
