"""A run's passages, and the quotations that could not be placed, as rows of a table."""

import json

from intercoder.files import spreadsheet_safe
from intercoder.study.answers import AnswerRow, spans_of

SPAN_COLUMNS = ("text_id", "question_id", "option_id", "start", "end", "quote")
INVENTED_COLUMNS = ("text_id", "question_id", "option_id", "quote")


def span_rows(row: AnswerRow, text: str) -> list[tuple[object, ...]]:
    """Without the text, the quotations stay empty."""
    return [
        (row.text_id, row.question_id, option, start, end, spreadsheet_safe(text[start:end]))
        for start, end, option in spans_of(row)
    ]


def invented_rows(row: AnswerRow) -> list[tuple[object, ...]]:
    return [
        (row.text_id, row.question_id, option, spreadsheet_safe(quote))
        for option, quote in invented_quotations(row)
    ]


def invented_quotations(row: AnswerRow) -> list[tuple[str, str]]:
    """Each with its option."""
    found = json.loads(row.unmatched).get("quotations", []) if row.unmatched else []
    return [(option, quote) for option, quote in found]
