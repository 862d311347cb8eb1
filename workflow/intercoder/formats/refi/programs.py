"""How each program counts positions. The standard counts code points, a CRLF as two."""

from enum import StrEnum

from intercoder.formats.offsets import Counting
from intercoder.formats.refi.project import ORIGIN

STANDARD = Counting(emoji_twice=False, crlf_twice=True)


class Program(StrEnum):
    NVIVO = "nvivo"
    ATLASTI = "atlasti"
    MAXQDA = "maxqda"
    QUALCODER = "qualcoder"


_COUNTINGS = {
    Program.NVIVO: Counting(emoji_twice=True, crlf_twice=True),
    Program.ATLASTI: Counting(emoji_twice=False, crlf_twice=False),
    Program.MAXQDA: Counting(emoji_twice=False, crlf_twice=False),
    Program.QUALCODER: STANDARD,
}


def counting_of(program: Program | None) -> Counting:
    return _COUNTINGS[program] if program else STANDARD


def origin_for(program: Program | None) -> str:
    """What our export says of itself. A bare "Intercoder" counts in UTF-16."""
    return f"{ORIGIN} for {program or 'any program'}"


def program_of(origin: str) -> Program | None:
    """The one that wrote a project, or for which we wrote it."""
    if origin == ORIGIN:
        return Program.NVIVO
    letters = "".join(filter(str.isalpha, origin.lower()))
    return next((one for one in Program if one in letters), None)
