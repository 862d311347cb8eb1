"""What the heading of a column suggests that it holds. The cells have the last word."""

import re

from intercoder.formats.names import fold_header

_CODER = r"coder|rater|annotator|judge|observer|worker|reviewer|labell?er|[kc]odierer(in)?"
_CODER_NAMES = re.compile(rf"_?({_CODER})_?(id|name|nr|no|number)?|prolific_pid")
_MAYBE_CODER_NAMES = re.compile(r"_?(user|participant|respondent)_?(id|name)?|completed_by|email")


def names_coders(heading: str) -> bool:
    """`coder`, `annotator_id`, `_worker_id`."""
    return bool(_CODER_NAMES.fullmatch(fold_header(heading)))


def may_name_coders(heading: str) -> bool:
    """`username` is as often the author of the text."""
    return names_coders(heading) or bool(_MAYBE_CODER_NAMES.fullmatch(fold_header(heading)))
