"""What programs and people write where an answer is missing."""

from intercoder.formats.missing import is_failed_formula
from intercoder.formats.names import excerpt, fold

PLACEHOLDERS = ("NA", "N/A", "#N/A", "NaN", "<NA>", "null", "#NULL!", ".", "#")
_FOLDED = frozenset(map(fold, PLACEHOLDERS))
_CODES = ("99", "999", "-1", "-9", "-99", "-999", "?", "-")


def is_placeholder(typed: str) -> bool:
    return (len(typed) < 20 and fold(typed) in _FOLDED) or is_failed_formula(typed)


def if_missing(typed: str) -> str:
    """Advice to append to a message about a cell that is no answer."""
    if not is_placeholder(typed) and fold(typed) not in _CODES:
        return ""
    return (
        " If it was not coded, leave the cell empty, or set "
        f'`missing_values: ["{excerpt(typed)}"]` in the config.'
    )
