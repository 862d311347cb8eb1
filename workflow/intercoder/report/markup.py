"""Text as Markdown or LaTeX that shows exactly that text."""

import re

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    # After a line break, LaTeX would take these for its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\N{MINUS SIGN}": "$-$",
}


def latex(text: str) -> str:
    printable = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
    return "".join(_LATEX.get(character, character) for character in printable).replace(
        "--", "-{}-"
    )


def beyond_ascii(text: str) -> list[tuple[str, str]]:
    """Each such character with its code, since pdfLaTeX stops at any that it does not know."""
    return [
        (character, f"{ord(character):04X}")
        for character in sorted(set(text))
        if not character.isascii()
    ]


def markdown(text: str) -> str:
    return re.sub(r"([\\`*_<>|$&~]|\](?=[(\[]))", r"\\\1", re.sub(r"\s+", " ", text))


def fence_for(text: str) -> str:
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
