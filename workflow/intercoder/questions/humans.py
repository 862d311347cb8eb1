"""People's answers to the questions, for the leaderboard."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from intercoder.errors import Problems, UserError
from intercoder.questions.items import LETTERS, Item
from intercoder.questions.records import read_records
from intercoder.study.names import Lookup, excerpt, fold, plain_id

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
            rating = Rating(
                question, coder, answer, int(version), record.where, record.text("question")
            )
            if ratings.setdefault((question, coder, rating.version), rating).answer != answer:
                raise record.error(f'{coder} answers "{question}" twice. Remove one row.')
    return list(ratings.values())


def marked(ratings: Iterable[Rating], items: Mapping[str, Item]) -> Iterator[tuple[str, bool]]:
    """Whether each answer to one of these versions is right, with the question's id."""
    for rating in ratings:
        item = items.get(rating.id)
        if item is None or item.version != rating.version:
            continue
        if rating.question and fold(rating.question) != fold(item.question):
            continue
        by_words = ((choice, item.choices.index(choice)) for choice in item.choices)
        by_letter = zip(LETTERS, range(len(item.choices)), strict=False)
        chosen = Lookup(by_letter, by_words).get(rating.answer)
        if chosen is None:
            raise UserError(
                f'{rating.where}: "{excerpt(rating.answer)}" is no choice of "{item.id}". Write a '
                f"letter from A to {LETTERS[len(item.choices) - 1]}, or the choice's words."
            )
        yield item.id, item.is_right(chosen)
