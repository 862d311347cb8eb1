"""Where a text's paragraphs and sentences start and end, without the white space around them."""

import itertools
import re
from collections.abc import Iterator

Extent = tuple[int, int]

_LINE = re.compile(r"\S(?:[^\n\r\u2028\u2029]*\S)?")
_CLOSED = re.compile(r"[.!?…:。！？؟।][\"'’”“»«)\]」』）]*$")
_LIST_ITEM = re.compile(r"[-–*•▪●#]+\s|\(?\w{1,2}[.)]\s")
_QUOTE_MARK = re.compile(r'["“”„«»「」『』]')
_WIDEST_WRAP = 130
# The splitter takes the point of an ordinal number for the end of a sentence.
_ORDINAL = re.compile(r"(?<!\w)(\d{1,3}|[IVX]+)\.$")
_INITIAL = re.compile(r"(^|\s)[A-Z]\.$")
_GERMAN_ORDINAL = re.compile(
    r"\b(d(er|ie|as|e[mns])|am|im|zu[mr]|vom|beim|(sein|ihr)e[mnrs]?) \d{1,3}\.$", re.IGNORECASE
)


def paragraph_spans(text: str) -> list[Extent]:
    """Each line is a paragraph, unless lines were wrapped at a margin, as in a PDF."""
    lines = list(_LINE.finditer(text))
    width = _wrapped_at([line[0] for line in lines])
    spans = [line.span() for line in lines[:1]]
    for above, line in itertools.pairwise(lines):
        is_apart = text.count("\n", above.end(), line.start()) > 1
        if width and _runs_on(above[0], line[0], width, is_apart):
            spans[-1] = (spans[-1][0], line.end())
        else:
            spans.append(line.span())
    return spans


def _width(line: str) -> int:
    """Chinese, Japanese and Korean characters count twice."""
    return len(line) + (0 if line.isascii() else sum(one >= "\u2e80" for one in line))


def _is_full(line: str, width: int) -> bool:
    return _width(line) >= 0.7 * width


def _wrapped_at(lines: list[str]) -> int:
    """The margin, if many lines reach it in the middle of a sentence. Otherwise 0."""
    if len(lines) < 2 or max(map(len, lines)) > 2 * _WIDEST_WRAP:
        return 0
    width = sorted(map(_width, lines))[len(lines) * 9 // 10]
    cut = sum(_is_full(line, width) and not _CLOSED.search(line) for line in lines[:-1])
    is_sure = width >= 55 or (width >= 20 and cut >= 4)
    return width if is_sure and width <= _WIDEST_WRAP and 3 * cut >= len(lines) - 1 else 0


def _runs_on(above: str, line: str, width: int, is_apart: bool) -> bool:
    """An empty line inside a sentence is the end of a page."""
    is_closed = bool(_CLOSED.search(above))
    if _LIST_ITEM.match(line) and (is_closed or not line[0].isalnum()):
        return False
    if line[0].islower() and not is_closed:
        return True
    return not is_apart and _is_full(above, width)


def sentence_spans(text: str, language: str | None = None) -> list[Extent]:
    """No sentence crosses the end of a paragraph."""
    return [
        (offset + start, offset + end)
        for offset, stop in paragraph_spans(text)
        for start, end in _sentences(re.sub(r"\s", " ", text[offset:stop]), language or "en")
    ]


def _sentences(paragraph: str, language: str) -> Iterator[Extent]:
    """Every character but white space is in one sentence, whatever the splitter returns."""
    cuts = sorted({0, len(paragraph), *_starts(paragraph, language)})
    pieces = (_LINE.search(paragraph, *pair) for pair in itertools.pairwise(cuts))
    start = end = 0
    for piece in filter(None, pieces):
        if end and not _goes_on(paragraph[start:end], piece[0], language):
            yield start, end
            start = piece.start()
        end = piece.end()
    yield start, end


def _starts(paragraph: str, language: str) -> Iterator[int]:
    """The splitter keeps a quotation whole, so it is asked again without the marks."""
    import sentencex

    yield from (
        one["start_index"] for one in sentencex.get_sentence_boundaries(language, paragraph)
    )
    bare = _QUOTE_MARK.sub(" ", paragraph)
    for one in sentencex.get_sentence_boundaries(language, bare) if bare != paragraph else ():
        gap = len(bare[: one["start_index"]].rstrip())
        following = _LINE.search(bare, gap, gap + 20)
        if following and not paragraph[gap : following.start()].strip():
            yield following.start()


def _goes_on(sentence: str, following: str, language: str) -> bool:
    """Nor is a list's number a sentence, or punctuation alone."""
    if not any(map(str.isalpha, sentence)) or not any(map(str.isalnum, following)):
        return True
    if following[0].islower() and _QUOTE_MARK.match(sentence[-1]):
        return True
    if language != "en" and _INITIAL.search(sentence[-3:]):
        return True
    if not _ORDINAL.search(ending := sentence[-20:]):
        return False
    return following[0].islower() or (language == "de" and bool(_GERMAN_ORDINAL.search(ending)))
