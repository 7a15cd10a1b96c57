"""Languages that put no spaces between words. ICU's dictionaries put them in."""

import re

_ALPHABETS = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
_KANA = "\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_TIBETAN = "\u0f0b\u0f0c\u0f40-\u0fbc"  # for which ICU has no dictionary
_FIRST_BYTES = bytes([0xE0, 0xE1, *range(0xE3, 0xEA)])  # in UTF-8, of those and Indic ones
_SAMPLED_BYTES = 2**9


def segmented(text: str) -> str:
    """With spaces around each word of those scripts. All other text stays as it is."""
    parts = re.split(f"([{_ALPHABETS}{_KANA}{_HAN}]+)", text)
    if len(parts) > 1:
        from icu4py.breakers import WordBreaker

        # One call for all the stretches, as each call has a cost.
        stretches = " ".join(WordBreaker("\n".join(parts[1::2]), "und")).split("\n")
        parts[1::2] = [f" {stretch} " for stretch in stretches]
    return "".join(parts)


def sample_of(text: bytes) -> str:
    """Some lines from all over a text, or none if those scripts are next to nothing in it."""
    probe = text[:: len(text) // 1000 * 3 + 1]  # not in step with characters of three bytes
    if 50 * (len(probe) - len(probe.translate(None, _FIRST_BYTES))) <= len(probe):
        return ""
    starts = range(0, len(text), max(_SAMPLED_BYTES, len(text) // 8))
    sample = "\n".join(text[at : at + _SAMPLED_BYTES].decode(errors="ignore") for at in starts)
    return sample if re.search(f"[{_ALPHABETS}{_KANA}{_HAN}{_TIBETAN}]", sample) else ""


def lacks_spaces(sample: str, is_expected: bool) -> bool:
    """Whether those scripts go on for longer than a word between two spaces.

    In a corpus where that is expected, a short text shows it too.
    """
    han, letters, least = (3, 7, 0) if is_expected else (6, 10, 16)
    return _exceeds(sample, _KANA + _HAN, han, least) or _exceeds(
        sample, _ALPHABETS, letters, least
    )


def is_unspaced_tibetan(sample: str) -> bool:
    return _exceeds(sample, _TIBETAN, 20, 30)


def _exceeds(sample: str, script: str, mean_length: int, least_characters: int) -> bool:
    raw_tokens = re.sub(f"[^{script}\\s]+", "", sample).split()
    characters = sum(map(len, raw_tokens))
    return characters >= least_characters and characters > mean_length * len(raw_tokens)
