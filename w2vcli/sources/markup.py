"""The text of XML and HTML. Both parsers stream, and neither opens anything else."""

import functools
import html
import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from w2vcli.errors import W2VError
from w2vcli.sources.files import Document
from w2vcli.system.reading import plain_suffix

log = logging.getLogger(__name__)

_PROLOGUE = r"(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*)*+"
_HTML = rf"\s*{_PROLOGUE}<(?i:!doctype html|html|head|body)[\s>]"
_XML = (  # or an element that holds elements: <s> a </s> and <unk> are text
    r"\s*(?:<\?xml\s|<!DOCTYPE\s|<\w[\w:-]*\s[^<>]*\bxmlns[:=]"
    r"|<\w[^<>\n]*>[ \t]*\n\s*<\w(?s:.*?)(?:</\w|/>))"
)
# Of HTML and TEI. Any other element parts words, but is no boundary.
_INSIDE_WORDS = {
    *("a", "abbr", "b", "big", "em", "emph", "ex", "font", "g", "hi", "i", "mark", "small"),
    *("span", "strong", "sub", "sup", "supplied", "u", "unclear", "wbr"),
}
_BLOCKS = {
    *("ab", "article", "blockquote", "caption", "cell", "dd", "div", "dt", "head", "item", "lg"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "li", "p", "para", "section", "sp", "td", "th", "title"),
}
_HIDDEN_IN_HTML = ("script", "style", "template")
_MOST_AT_ONCE = 2**26  # characters from one chunk of XML; only entities could give more
_LISTED, _SAMPLED = 12, 2**20  # for a message: elements, and the characters that rank them


def is_markup(document: Document) -> bool:
    is_xml = plain_suffix(document.name) in (".xml", ".tei") or re.match(_XML, document.opening)
    return bool(document.head and (is_xml or _is_html(document)))


def _is_html(document: Document) -> bool:
    is_named_so = plain_suffix(document.name) in (".html", ".htm", ".xhtml")
    return is_named_so or bool(re.match(_HTML, document.opening))


def read(document: Document, one_line_per_text: bool) -> Iterator[bytes]:
    """A LF ends each element that --field names, and usually each paragraph."""
    settings, is_html = document.settings, _is_html(document)
    is_chosen = settings.field or is_html or settings.format == "xml"
    is_whole = settings.boundary == "file"
    text = _Text(settings.field, " " if is_whole else "\n", is_whole or one_line_per_text)
    for _ in (_parse_html if is_html else _parse_xml)(document, text):
        if is_chosen:
            yield "".join(text.parts).encode(errors="replace")
        elif text.size > _SAMPLED:  # enough to say which elements there are
            break
        text.parts.clear()
    if not is_chosen or (settings.field and not text.matches):
        problem = f"has no element {settings.field!r}" if settings.field else "is XML"
        elements = ", ".join(name for name, _ in text.sizes.most_common(_LISTED))
        raise W2VError(
            f"{document.name} {problem}. Choose the text with --field, from {elements}; or read "
            "all its text with --format xml, or its markup too with --format text"
        )


class _Text:
    """Collects what a parser finds."""

    def __init__(self, field: str | None, text_end: str, joins_blocks: bool) -> None:
        self.parts: list[str] = []
        self.sizes: Counter[str] = Counter()  # how much text each kind of element holds
        self.matches = self.size = 0
        self._field, self._text_end = _local(field or ""), text_end
        self._block_end = " " if joins_blocks else "\n"
        self._open: dict[str, int] = {}  # how many elements of each name

    def start(self, name: str, attributes: Mapping[str, object]) -> None:
        self._mark(name := _local(name), attributes.get("break") == "no")
        self._open[name] = self._open.get(name, 0) + 1
        self.matches += name == self._field

    def end(self, name: str) -> None:
        if (name := _local(name)) not in self._open:  # in HTML, a stray end
            return
        self._mark(name, name in ("lb", "pb"))
        if still_open := self._open.pop(name) - 1:
            self._open[name] = still_open
        elif name == self._field:
            self.parts.append(self._text_end)

    def data(self, text: str, hidden: tuple[str, ...] = ()) -> None:
        self.size += len(text)
        if not self.matches and self.size <= _SAMPLED:
            self.sizes.update(dict.fromkeys(itertools.islice(self._open, _LISTED), len(text)))
        if self._is_inside() and self._open.keys().isdisjoint(hidden):
            self.parts.append(text.replace("\n", " ").replace("\r", " "))

    def _is_inside(self) -> bool:
        return not self._field or self._field in self._open

    def _mark(self, name: str, is_inside_word: bool) -> None:
        if self._is_inside() and not is_inside_word and name not in _INSIDE_WORDS:
            self.parts.append(self._block_end if name in _BLOCKS else " ")


@functools.lru_cache(1000)
def _local(name: str) -> str:
    return name.rpartition(":")[2].lower()


def _parse_xml(document: Document, text: _Text) -> Iterator[None]:
    """Expat lets entities make a file a hundred times as long, which could still fill memory."""
    from xml.parsers import expat

    def leave_out(_context: str, _base: str | None, file: str | None, _id: str | None) -> int:
        log.warning("%s: left out the outside entity %.80r", document.name, file)
        return 1  # go on

    def add(data: str) -> None:
        if text.size - before > _MOST_AT_ONCE:
            raise ValueError("its entities expand too far")
        text.data(data)

    settings = document.settings  # unless they say otherwise, the file declares its encoding
    is_declared = (settings.encoding, settings.encoding_errors) == ("utf-8", "strict")
    parser = expat.ParserCreate(None if is_declared else "utf-8")
    parser.buffer_text = True
    parser.UseForeignDTD()  # so that an entity which the file does not define is no error
    parser.SkippedEntityHandler = lambda name, _: text.data(html.unescape(f"&{name};"))
    parser.ExternalEntityRefHandler = leave_out
    parser.StartElementHandler, parser.EndElementHandler = text.start, text.end
    parser.CharacterDataHandler = add
    try:
        for chunk in document.chunks if is_declared else document.text():
            before = text.size
            parser.Parse(chunk)
            yield
        parser.Parse(b"", True)
        yield
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise W2VError(
            f"{document.name} is not well-formed XML ({error}): mend it, name its --encoding, or "
            "pass --format text, which drops most tags"
        ) from None


def _parse_html(document: Document, text: _Text) -> Iterator[None]:
    from html.parser import HTMLParser

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            if tag in _BLOCKS:  # a paragraph need not be closed
                text.end("p")
            text.start(tag, {})

        def handle_endtag(self, tag: str) -> None:
            if tag in _BLOCKS or tag == "body":
                text.end("p")
            text.end(tag)

        def handle_data(self, data: str) -> None:
            text.data(data, _HIDDEN_IN_HTML)

    parser = Parser()
    for piece in document.text():
        parser.feed(piece.decode())
        yield
    parser.close()
    yield
