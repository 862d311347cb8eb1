"""What programs write into a cell that has no value."""

import re

# As Excel and LibreOffice show them in English, German, French, Spanish, Portuguese, Italian,
# Dutch, Czech, Polish and Russian. A list, since `#METOO!` is no error.
_FAILURES = (
    "DIV/0 N/A NAME NULL NUM REF VALUE SPILL CALC FIELD BLOCKED CONNECT UNKNOWN ERROR GETTING_DATA "
    "NV WERT BEZUG ZAHL ÜBERLAUF NOM NUL NOMBRE VALEUR N/D NULO VALOR NOME NÚM RIF VALORE NULLO "
    "DEEL/0 N/B NAAM LEEG GETAL VERW WAARDE DĚLENÍ_NULOU NENÍ_K_DISPOZICI NÁZEV ČÍSLO ODKAZ "
    "HODNOTA DZIEL/0 NAZWA ZERO LICZBA ADR ARG ДЕЛ/0 Н/Д ИМЯ ПУСТО ЧИСЛО ССЫЛКА ЗНАЧ"
)
_WITHOUT_MARK = "N/A|N/D|N/B|NV|Н/Д|NENÍ_K_DISPOZICI|GETTING_DATA"
_FAILED_FORMULA = re.compile(
    rf"#[¡¿]?({'|'.join(_FAILURES.split())})[!?]|#({_WITHOUT_MARK})|(Err|Fehler|Chyba):5\d\d"
)
# In these spellings only: Nan is a name, and None a religion.
_MARKS = frozenset(
    [
        "NA",
        "na",
        "N/A",
        "n/a",
        "N.A.",
        "n.a.",
        "<NA>",
        "NaN",
        "nan",
        "NaT",
        "NULL",
        "null",
        r"\N",
        ".",
    ]
)


def is_failed_formula(cell: str) -> bool:
    return len(cell) < 30 and _FAILED_FORMULA.fullmatch(cell.strip()) is not None


def is_missing_mark(cell: str) -> bool:
    """`NA` and its kin, or a spreadsheet's error."""
    return len(cell) < 30 and (cell.strip() in _MARKS or is_failed_formula(cell))
