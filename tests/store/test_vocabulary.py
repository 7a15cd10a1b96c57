from hypothesis import given
from hypothesis import strategies as st

from w2vcli.store.vocabulary import Vocabulary


@given(
    st.lists(
        st.text("a1 é", min_size=1, max_size=5).map(lambda word: word * 900),
        min_size=1,
        max_size=40,
        unique=True,
    )
)
def test_words_rows_and_counts_agree(words):
    counts = [7**row % 10**12 for row in range(len(words))]
    found = Vocabulary.of(words, counts)
    assert [found.row(word) for word in ["b", *words]] == [None, *range(len(words))]
    assert [found.word(row) for row in range(len(found))] == found.words == words
    assert found.counts.tolist() == counts
    assert sorted(found.take(found.commonest(3)).counts) == sorted(counts)[-3:]
