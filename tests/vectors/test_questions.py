from pathlib import Path

import pandas as pd
import pytest
from helpers import write

from w2vcli import W2VError
from w2vcli.vectors import questions
from w2vcli.vectors.questions import read_questions

PAIRS = [("sun", "moon", 7.5), ("cat", "dog", 6.0), ("tea", "coffee", 8.25), ("rye", "oak", 1.5)]
ANALOGIES = [
    ["king", "queen", "man", "woman"],
    ["uncle", "aunt", "he", "she"],
    ["boy", "girl", "son", "daughter"],
]


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("", "{a} {b} {score}"),
        ("", "{a}\t\t{b}\t{score}"),
        ("", "{a}|{b}|{score}"),
        ("", "{a} {b} {comma}"),
        ("", "{score}\t{a}\t{b}"),
        ("", "{n},{a},{b},{score}"),
        ("", "{a}\t{b}\t{score}\t7\t8{more}"),  # Rare Words
        ("", "{a}\t{b}\tV\t{score}\tSYNONYMS"),  # SimVerb
        ("", "t\t{a}\t{b}\t{score}"),  # WordSim, with the kind of relation
        ("", "{n}\t{a}\tn\t{b}\tv\tsome text\tmore text\t{score}\t3.0"),  # SCWS
        ("word1\tword2\tPOS\tSimLex999\tconc(w1)\tSD(SimLex)\n", "{a}\t{b}\tN\t{score}\t3.2\t.9"),
        ("SD(SimLex),word2,word1,conc(w1),SimLex999\n", "0.3,{b},{a},2.5,{score}"),
        ("Word 1,Word 2,Human (mean),1,2\n", "{a},{b},{score},7,8"),
        ("Word 1,Word 2,1,2,Average\n", "{a},{b},7,8,{score}"),
        ("WORD1 WORD2 POS TYPE AVG_SCORE STD SCORES..\n", "{a} {b} N syn {score} 0.5 1 2"),
        ("this,that,rater 1,Ähnlichkeit\n", "{a},{b},3,{score}"),
        (",0,1,2\n", "{n},{a},{b},{score}"),
        ("sep=;\nPairs of 2024;;\n;;\nWort A;Wort B;Wert\n", '"{a}";"{b}";{comma};;'),
        ("Ratings of similar words\n\n", "{a},{b},{score}\n,,"),
        ("# source\n#word1 word2 score\n", "{a} {b} {score}"),
    ],
)
def test_word_pairs_as_they_are_published(top, row):
    lines = [
        row.format(n=n, a=a, b=b, score=score, comma=str(score).replace(".", ","), more="\t5" * n)
        for n, (a, b, score) in enumerate(PAIRS)
    ]
    assert read_questions(write("pairs", top + "\n".join(lines))).pairs == PAIRS


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("007 12 1\n12 85a 2.5", [("007", "12", 1), ("12", "85a", 2.5)]),
        ("item1 item2 1\nitem3 item4 2", [("item1", "item2", 1), ("item3", "item4", 2)]),
        ("#otter :) 7\n# a 1\n:) c# 2", [("#otter", ":)", 7), (":)", "c#", 2)]),
        (
            'new york,"a, b",7\nx,y,2\nz w 3',
            [("new york", "a, b", 7), ("x", "y", 2), ("z", "w", 3)],
        ),
        ('"\tquote\t7\nx\ty\t2', [('"', "quote", 7), ("x", "y", 2)]),
        ('a,b,7,"a long\nnote"\nx,y,２．５,', [("a", "b", 7), ("x", "y", 2.5)]),
        ("sun moon 7 8\ncat dog 5 4", [("sun", "moon", 7), ("cat", "dog", 5)]),
    ],
)
def test_unusual_words_in_pairs(text, pairs):
    assert read_questions(write("pairs", text)).pairs == pairs


@pytest.mark.parametrize(
    ("top", "row", "section"),
    [
        ("", "{0} {1} {2} {3}", ""),
        (": family ties\n", "{0}\t{1}\t{2}\t{3}", "family ties"),
        ("Analogies,,,\n: family,,,\n", "{0},{1},{2},{3}", "family"),
        ("a,b,c,d\n", "{0},{1},{2},{3}", ""),
        ("", "family;{0};{1};{2};{3}", "family"),
        ("", "{0} {1} {2} NN_NN {3}", "NN_NN"),
        (",type,word1,word2,word3,target\n", "7,family,{0},{1},{2},{3}", "family"),
    ],
)
def test_analogies_as_they_are_published(top, row, section):
    path = write("questions", top + "\n".join(row.format(*words) for words in ANALOGIES))
    assert read_questions(path).questions == [[section, *words] for words in ANALOGIES]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("e f g h\ne f g h\ne f g", "line 3: an analogy is four words, not 3"),
        ("e f g h i\ne f g h\ne f g h", "line 1: an analogy is four words, not 5"),
        ("a b 1\na b x\na b 2", "line 2: expected `word word score`"),
        ("a,b,#DIV/0!\na,b,2\na,b,3", "line 1: expected `word word score`"),
        ("a,b,about 7.5\na,b,2\na,b,3", "line 1: expected `word word score`"),
        ("a b n/a\na b 2", "line 1: expected `word word score`"),
        ("a,b,1.5,1\nc,d,,2\ne,f,2.5,3", "line 2: expected `word word score`"),
        ("sun moon\ncat dog", "line 1: expected `word word score`"),
        ("word1,word2,rater 1,rater 2\na,b,1,2\nc,d,3,4", "call the one to use `score`"),
        ("a,b,1,2,1.5\nc,d,3,4,3.5", "call the one to use `score`"),
        ("# nothing", "holds no analogies or word pairs"),
        ("word1,word2,score", "holds no analogies or word pairs"),
        ("a b 1\n" * 101, "over 100 lines"),
    ],
)
def test_a_bad_question_file(text, message, monkeypatch):
    monkeypatch.setattr(questions, "MAX_LINES", 100)
    with pytest.raises(W2VError, match=message):
        read_questions(write("q.txt", text))


def test_pairs_in_a_workbook():
    pd.DataFrame(PAIRS, columns=["word 1", "word 2", "mean"]).to_excel("pairs.xlsx")
    assert read_questions(Path("pairs.xlsx")).pairs == PAIRS
