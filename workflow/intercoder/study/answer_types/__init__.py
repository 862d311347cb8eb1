"""The types of answer that a question can take. A new one is a file here, listed below."""

from intercoder.study.answer_types import base, multiple, number, open_text, ordinal, single, span

_ALL = (
    single.Single,
    multiple.Multiple,
    ordinal.Ordinal,
    number.Number,
    open_text.OpenText,
    span.SpanMarking,
)
ANSWER_TYPES: dict[str, type[base.AnswerType]] = {kind.name: kind for kind in _ALL}
