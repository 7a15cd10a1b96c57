"""`python -m benchmarks.related_words WORDNET > related.txt`, from the folder of WordNet's files.

A word is related to the synonyms, antonyms, parents, children, sisters and parts of its three
commonest senses in each part of speech. `man wndb` describes the files.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

PARTS_OF_SPEECH = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
PARENTS, CHILDREN = {"@", "@i"}, {"~", "~i"}
LINKS = PARENTS | CHILDREN | {"!", "&", "#p", "%p", "#m", "%m", "#s", "%s"}


def records(path: Path) -> Iterator[list[str]]:
    lines = path.read_text("latin-1").splitlines()
    return (line.partition("|")[0].split() for line in lines if not line.startswith(" "))


def related_words(folder: Path) -> dict[str, set[str]]:
    words, links = {}, {}  # of each sense, which is named by its part of speech and its offset
    for name, part in PARTS_OF_SPEECH.items():
        for offset, _, _, size, *rest in records(folder / f"data.{name}"):
            end = 2 * int(size, 16)
            words[part + offset] = {word.lower().partition("(")[0] for word in rest[:end:2]}
            pointers = rest[end + 1 :][: 4 * int(rest[end])]
            links[part + offset] = [
                (pointers[at], pointers[at + 2].replace("s", "a") + pointers[at + 1])
                for at in range(0, len(pointers), 4)
            ]

    def linked(sense: str, kinds: set[str]) -> list[str]:
        return [other for kind, other in links[sense] if kind in kinds]

    related = defaultdict(set)
    for name, part in PARTS_OF_SPEECH.items():
        for word, _, count, *rest in records(folder / f"index.{name}"):
            for sense in (part + offset for offset in rest[-int(count) :][:3]):
                sisters = [s for parent in linked(sense, PARENTS) for s in linked(parent, CHILDREN)]
                for other in (sense, *linked(sense, LINKS), *sisters):
                    related[word] |= words[other] - {word}
    return related


if __name__ == "__main__":
    for word, others in sorted(related_words(Path(sys.argv[1])).items()):
        print(word, *sorted(others))
