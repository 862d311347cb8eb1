"""People's answers to the questions, for the leaderboard."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from intercoder.errors import Problems, UserError
from intercoder.formats.names import Lookup, excerpt, fold, plain_id
from intercoder.question_sets.given import has_choices, read_choices
from intercoder.question_sets.items import LETTERS, Item, bare
from intercoder.question_sets.records import read_records

_REQUIRED = {"id": ["id", "question_id"], "coder": ["coder"], "answer": ["answer"]}


@dataclass(frozen=True)
class Rating:
    id: str
    coder: str
    # A letter, or a choice's words.
    answer: str
    # The version of the question that the person saw.
    version: int
    where: str
    # Its wording, if given: a set that is generated anew has other questions under the same ids.
    question: str = ""
    # In the order in which the person saw them, if given.
    choices: tuple[str, ...] = ()


def read_ratings(path: Path, encoding: str, problems: Problems) -> list[Rating]:
    ratings: dict[tuple[str, str, int], Rating] = {}
    for record in read_records(path, encoding, _REQUIRED):
        with problems.collecting():
            question, coder = plain_id(record.text(*_REQUIRED["id"])), record.text("coder")
            answer, version = record.text("answer"), plain_id(record.text("version")) or "0"
            if not question or not coder:
                raise record.error("`id` or `coder` is empty. Fill it in.")
            if version not in map(str, range(10)):
                raise record.error("`version` must be the question's number in questions.csv.")
            if not answer:
                continue
            wording = record.text("question")
            choices = read_choices(record) if has_choices(record) else ()
            rating = Rating(question, coder, answer, int(version), record.where, wording, choices)
            first = ratings.setdefault((question, coder, rating.version), rating)
            if (first.answer, _plain(first.question), first.choices) != (
                answer,
                _plain(wording),
                choices,
            ):
                raise record.error(f'{coder} answers "{question}" twice. Remove one row.')
    return list(ratings.values())


def check_what_was_seen(ratings: Iterable[Rating], is_generated: bool) -> None:
    """What a model wrote can be written anew under the same id and version."""
    letters = set(LETTERS.lower())
    for rating in (rating for rating in ratings if is_generated or rating.version):
        if not rating.question:
            raise UserError(
                f"{rating.where}: the id of a generated or rewritten question can come to mean "
                "another one. Add the column `question`, with the wording from questions.csv."
            )
        if fold(rating.answer) in letters and not rating.choices:
            raise UserError(
                f"{rating.where}: a letter of a generated or rewritten question can come to mean "
                "another choice. Add the column `choices` from questions.csv, or write the "
                "choice's words."
            )


def marked(
    ratings: Iterable[Rating], items: Mapping[str, Item]
) -> tuple[dict[str, list[bool]], Counter[str]]:
    """Whether each answer is right, by question; and what the others were answers to."""
    marks: dict[str, list[bool]] = {}
    left_out = Counter[str]()
    for rating in ratings:
        item = items.get(rating.id)
        if item is None:
            left_out["questions outside the final test split"] += 1
        elif item.version != rating.version:
            left_out["another `version`"] += 1
        elif rating.question and _plain(rating.question) != _plain(item.question):
            left_out["another wording than `question` has now"] += 1
        elif rating.choices and sorted(map(bare, rating.choices)) != sorted(
            map(bare, item.choices)
        ):
            left_out["other `choices`"] += 1
        else:
            marks.setdefault(item.id, []).append(_is_right(rating, item))
    return marks, left_out


def _is_right(rating: Rating, item: Item) -> bool:
    seen = rating.choices or item.choices
    chosen = Lookup(zip(LETTERS, seen, strict=False), zip(seen, seen, strict=True)).get(
        rating.answer
    )
    if chosen is None:
        # Leaving it out would raise the accuracy: a rewrite mostly changes the wrong choices.
        changed = " If the choices have changed, give those that were shown under `choices`."
        raise UserError(
            f'{rating.where}: "{excerpt(rating.answer)}" is no choice of "{item.id}". Write a '
            f"letter from A to {LETTERS[len(seen) - 1]}, or the choice's words."
            + changed
            * (not rating.choices)
        )
    return chosen == item.key if chosen in item.choices else bare(chosen) == bare(item.key)


def _plain(wording: str) -> str:
    """Without case, spaces and punctuation, but for the signs in numbers such as -1.5."""
    text = fold(wording)
    return "".join(
        sign
        for sign, following in zip(text, text[1:] + " ", strict=False)
        if not unicodedata.category(sign).startswith(("P", "Z"))
        or (sign in "-.,:/" and following.isdigit())
    )
