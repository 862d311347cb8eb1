"""The types of answer that a question can take. A new one is a file here, and a line below."""

import pkgutil

from intercoder.study.answer_types.base import AnswerType

_CLASSES = [
    "intercoder.study.answer_types.single:Single",
    "intercoder.study.answer_types.multiple:Multiple",
    "intercoder.study.answer_types.ordinal:Ordinal",
    "intercoder.study.answer_types.number:Number",
    "intercoder.study.answer_types.open_text:OpenText",
    "intercoder.study.answer_types.span:SpanMarking",
]
ANSWER_TYPES: dict[str, type[AnswerType]] = {
    kind.name: kind for kind in map(pkgutil.resolve_name, _CLASSES)
}
