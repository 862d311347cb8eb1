"""Coders' answers, and what the cells that they typed mean."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from intercoder.study.codebook import Answer, Question
from intercoder.study.names import did_you_mean, excerpt, fold, narrow, parse_number, tidy

NONE_OF_THESE = "none of these"
_NOTHING_CHOSEN = (NONE_OF_THESE, "none", "-")
_SEPARATORS = ("[|]", "\n", ";", ",", "[|\n;]", "[|\n;,]")


@dataclass
class Ratings:
    # Each coder's name, with the name of the file where a file is one coder.
    coders: dict[str, str] = field(default_factory=dict)
    # (question, coder) -> text -> answer
    answers: dict[tuple[str, str], dict[str, Answer]] = field(default_factory=dict)
    # (question, coder) -> texts on which the coder's earlier answer rules the question out
    not_applicable: dict[tuple[str, str], set[str]] = field(default_factory=dict)

    def text_ids(self) -> set[str]:
        return {text for answers in self.answers.values() for text in answers}

    def texts_by_coder(self) -> dict[str, set[str]]:
        texts: dict[str, set[str]] = {coder: set() for coder in self.coders}
        for (_, coder), answers in self.answers.items():
            texts[coder].update(answers)
        return texts

    def without(self, texts: Container[str]) -> "Ratings":
        answers = {
            key: {text: answer for text, answer in given.items() if text not in texts}
            for key, given in self.answers.items()
        }
        active = {coder for (_, coder), given in answers.items() if given}
        return Ratings(
            {coder: label for coder, label in self.coders.items() if coder in active},
            {key: given for key, given in answers.items() if given},
            {
                key: {text for text in ruled_out if text not in texts}
                for key, ruled_out in self.not_applicable.items()
            },
        )


def typed_answer(
    question: Question, cells: Sequence[str], unknown_options: str = "error"
) -> tuple[Answer | None, list[str]]:
    """The answer in a coder's cells (None if missing), and options that the codebook lacks."""
    values = [cell.strip() for cell in cells if cell.strip()]
    if not values:
        return () if question.type == "multiple" else None, []
    if question.type == "open":
        return ", ".join(values), []
    if question.has_options:
        values = [part for value in values for part in _split_options(question, value)]
    if question.type == "multiple":
        _refuse_list_or_decimal(question, values)
    ids = [_option_named(question, value) for value in values]
    if question.type != "multiple" and len({i or v for i, v in zip(ids, values, strict=True)}) > 1:
        raise ValueError(
            f'"{question.id}" takes one answer, but has {len(values)}: '
            f"{excerpt(', '.join(values))}. Keep one."
        )
    if question.type == "number":
        try:
            number = parse_number(values[0])
        except ValueError as error:
            raise ValueError(f'"{question.id}": {error}{_if_missing(values[0])}') from None
        if complaint := question.out_of_bounds(number):
            raise ValueError(f'"{question.id}": {complaint}')
        return number, []
    unknown = [tidy(value) for value, found in zip(values, ids, strict=True) if found is None]
    if question.type == "multiple" and any(fold(value) in _NOTHING_CHOSEN for value in unknown):
        if len(values) > 1:
            raise ValueError(f'"{question.id}" has both an option and "{NONE_OF_THESE}". Keep one.')
        return (), []
    if unknown and unknown_options == "error":
        raise ValueError(
            f'"{question.id}" has no option "{excerpt(unknown[0])}".{_guess(question, unknown[0])}'
        )
    if question.type == "multiple":
        only_dropped = unknown_options == "drop" and unknown and not any(ids)
        return None if only_dropped else question.selection(filter(None, ids)), unknown
    # An unknown value has no place in an order, so only a nominal question can keep it.
    if unknown and unknown_options == "keep" and question.type == "single":
        return unknown[0], unknown
    return ids[0], unknown


def _if_missing(typed: str) -> str:
    is_placeholder = fold(typed) in ("na", "n/a", "#n/a", "nan", "null", ".")
    return " If it was not coded, leave the cell empty." if is_placeholder else ""


def _guess(question: Question, typed: str) -> str:
    if advice := _if_missing(typed):
        return advice
    names = [option.name for option in question.options]
    guess = did_you_mean(typed, [*names, *question.option_ids])
    return guess if guess.endswith("?") else did_you_mean(typed, question.option_ids)


def _refuse_list_or_decimal(question: Question, values: Sequence[str]) -> None:
    """`1,0` is two options to some, and how a spreadsheet writes the number 1 to others."""
    options = question.id_by_id_or_name
    spellings = {one for option in question.options for one in (option.id, option.name)}
    for value in values:
        whole, _, zero = narrow(value).partition(",")
        if value not in spellings and fold(value) == whole and zero and options.get(zero):
            raise ValueError(
                f'"{question.id}": "{value}" could be one option or two. Write {whole} or '
                f"{whole}|{zero}."
            )


def _option_named(question: Question, typed: str) -> str | None:
    """A label from before a rewording is known by its end, unless more may stand before it."""
    options = question.id_by_id_or_name
    if exact := options.get(typed):
        return exact
    if (found := options.get_labelled(typed)) is None:
        return None
    before = typed.rpartition("[")[0].strip()
    if options.get(before) == found:
        return found
    has_separator = re.search(_SEPARATORS[-1], narrow(before).replace("、", ","))
    has_id = any(map(options.get, re.findall(r"\[([^\[\]]+)\]", before)))
    return None if has_separator or has_id or _joins_names(question, before, found) else found


def _joins_names(question: Question, typed: str, last: str) -> bool:
    """As in `Negative or Positive`: the name of the option `last`, with another's before it."""
    names = {option.id: fold(option.name) for option in question.options}
    start = fold(typed).removesuffix(names.pop(last))
    return start != fold(typed) and any(
        re.search(rf"(?<!\w){re.escape(name)}(?!\w)", start) for name in names.values()
    )


def _split_options(question: Question, cell: str) -> list[str]:
    """Options may share a cell. A name that holds a separator stays whole."""
    if _option_named(question, cell):
        return [cell]
    splits = [[part.strip() for part in re.split(one, cell) if part.strip()] for one in _SEPARATORS]
    for parts in filter(None, splits):
        if all(_option_named(question, part) for part in parts):
            return parts
    if question.type != "multiple":
        return [cell]
    return (splits[-2] if len(splits[-2]) > 1 else splits[-1]) or [cell]
