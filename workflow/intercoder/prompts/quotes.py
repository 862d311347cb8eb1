"""Checks a model's quotation against the text."""

from intercoder.formats.spelling import ELLIPSIS, Spelling, loosened, squeezed


def find_quote(quote: str, text: str) -> list[tuple[int, int]] | None:
    """Where the quotation stands in the text, or None if it is invented.

    Case, spacing, hyphenation and the style of quotation marks may differ; an ellipsis may leave
    words out.
    """
    return _find(quote, text, loosened) or _find(quote, text, squeezed)


def _find(quote: str, text: str, spelling: Spelling) -> list[tuple[int, int]] | None:
    haystack, positions = spelling(text)
    spans, start = [], 0
    for fragment in ELLIPSIS.split(quote):
        if needle := spelling(fragment)[0].strip(" '.,;"):
            start = haystack.find(needle, start)
            if start < 0:
                return None
            spans.append((positions[start], positions[start + len(needle) - 1] + 1))
            start += len(needle)
    return spans or None


def is_quoted(quote: str, text: str) -> bool:
    return quote in text or find_quote(quote, text) is not None
