"""Reads coders' tables, and checks every entry against the codebook and the texts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from intercoder.errors import Problems, count_of, place
from intercoder.formats.names import (
    did_you_mean,
    excerpt,
    fold,
    may_be_thousands,
    plain_id,
    some_of,
)
from intercoder.formats.tables import Table
from intercoder.study.answer_types.multiple import NONE_OF_THESE
from intercoder.study.answers import Answer, encode_answer
from intercoder.study.codebook import Codebook, Question
from intercoder.study.rating_files import Source, rating_sources
from intercoder.study.rating_layouts import Entry, Known, Layout
from intercoder.study.ratings import Ratings, typed_answer

_ROWS_PER_TABLE = 1 << 32


def read_ratings(
    paths: Sequence[Path],
    layouts: Sequence[Layout],
    known: Known,
    problems: Problems,
    only_coder: str | None = None,
) -> Ratings:
    """With `only_coder`, all files speak with one voice, under that name."""
    reader = _Reader(known, problems, only_coder)
    for source in rating_sources(paths, layouts, known, problems):
        with problems.collecting():
            reader.read(source)
    ratings = reader.ratings
    ratings.coders = dict(sorted(ratings.coders.items()))
    _report_lookalikes(ratings, paths, problems)
    _apply_filters(ratings, known.codebook, paths, problems)
    return ratings


@dataclass
class _Pass:
    """What one table leaves to be settled at its end."""

    entries: int = 0
    on_known_texts: int = 0
    other_texts: Counter[str] = field(default_factory=Counter)
    other_questions: Counter[str] = field(default_factory=Counter)
    other_options: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    # (question, coder, text) -> first row and options, for answers with a row per option
    pieces: dict[tuple[str, str, str], tuple[int, tuple[str, ...]]] = field(default_factory=dict)
    # By question: that a number has a decimal comma, and the first that looks like 1.250.
    with_decimal_comma: set[str] = field(default_factory=set)
    doubtful: dict[str, Entry] = field(default_factory=dict)


class _Reader:
    def __init__(self, known: Known, problems: Problems, only_coder: str | None) -> None:
        self.ratings = Ratings()
        self._known = known
        self._problems = problems
        self._only_coder = only_coder
        self._tables: list[Table] = []
        # Table and row in one number: there can be millions.
        self._places: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        self._coder_spellings: dict[str, str] = {}
        self._understood: dict[tuple[str, ...], tuple[Answer | None, list[str]]] = {}

    def read(self, source: Source) -> None:
        self._tables.append(source.table)
        state = _Pass()
        for entry in source.reading.entries(self._problems):
            state.entries += 1
            try:
                self._take(entry, source, state)
            except ValueError as error:
                self._problems.error(source.table, str(error), entry.row)
        for (question, coder, text), (row, options) in state.pieces.items():
            answer = self._known.codebook.by_id[question].selection(options)
            self._store(question, coder, text, answer, row)
        self._report_left_out(source.table, state)
        self._report_doubtful_numbers(source.table, state)

    def _take(self, entry: Entry, source: Source, state: _Pass) -> None:
        codebook = self._known.codebook
        text = self._known.texts.get(entry.text)
        question_id = codebook.lookup.get_labelled(entry.question)
        state.on_known_texts += bool(text)
        if question_id and not entry.text.strip():
            raise ValueError("the text's id is missing. Fill it in on every row.")
        if text and not entry.question.strip() and "".join(entry.values).strip():
            raise ValueError("the question is missing. Fill it in on every row.")
        if not text:
            state.other_texts[entry.text] += 1
            return
        if question_id is None:
            state.other_questions[entry.question] += 1
            return
        question = codebook.by_id[question_id]
        # In a CSV file, further cells are the rest of an answer that holds the separator.
        if source.table.sheet and not question.has_options and entry.values[1:]:
            state.notes.append("".join(entry.values[1:]))
            entry = entry._replace(values=entry.values[:1])
        answer, strangers = self._understand(question, entry.values)
        state.other_options.update(f'"{one}" for "{question_id}"' for one in strangers)
        if answer is None:
            return
        if isinstance(answer, float):
            if "," in (typed := "".join(entry.values)) and "." not in typed:
                state.with_decimal_comma.add(question_id)
            elif may_be_thousands(typed):
                state.doubtful.setdefault(question_id, entry)
        key = (question_id, self._coder(entry, source), text)
        if (
            source.reading.row_per_option
            and isinstance(answer, tuple)
            and len(answer) + len(strangers) == 1
        ):
            row, options = state.pieces.get(key, (entry.row, ()))
            state.pieces[key] = (row, options + answer)
        else:
            self._store(*key, answer, entry.row)

    def _coder(self, entry: Entry, source: Source) -> str:
        typed = self._only_coder or (source.owner if entry.coder is None else entry.coder)
        if typed not in self._coder_spellings:
            if not typed.strip():
                raise ValueError("the coder is missing. Fill it in on every row.")
            name = self._coder_spellings.setdefault(fold(typed), plain_id(typed))
            self._coder_spellings[typed] = name
            self.ratings.coders.setdefault(name, source.label if entry.coder is None else name)
        return self._coder_spellings[typed]

    def _understand(self, question: Question, values: list[str]) -> tuple[Answer | None, list[str]]:
        key = (question.id, *values)
        if key not in self._understood:
            policy = self._known.config.unknown_options
            self._understood[key] = typed_answer(question, values, policy)
        return self._understood[key]

    def _store(self, question: str, coder: str, text: str, answer: Answer, row: int) -> None:
        earlier = self.ratings.answers.setdefault((question, coder), {}).setdefault(text, answer)
        here = len(self._tables) - 1
        first = self._places[question, coder].setdefault(text, here * _ROWS_PER_TABLE + row)
        if earlier == answer:
            return
        table, first_row = divmod(first, _ROWS_PER_TABLE)
        there = f"row {first_row}" if table == here else place(self._tables[table], first_row)
        new, old = (excerpt(encode_answer(one)) or NONE_OF_THESE for one in (answer, earlier))
        self._problems.error(
            self._tables[here],
            f'{coder} answers "{question}" for "{text}" twice: "{new}" here and "{old}" in '
            f"{there}. Keep one.",
            row,
        )

    def _report_doubtful_numbers(self, table: Table, state: _Pass) -> None:
        for question in sorted(state.with_decimal_comma & state.doubtful.keys()):
            entry = state.doubtful[question]
            typed = "".join(entry.values).strip()
            self._problems.error(
                table,
                f'"{question}" has decimal commas, so "{typed}" could be {typed.replace(".", "")} '
                f"or {typed}. Save the numbers without separators for thousands.",
                entry.row,
            )

    def _report_left_out(self, table: Table, state: _Pass) -> None:
        problems = self._problems
        # The sample's own sheets start out blank.
        if not state.entries and not table.path.is_relative_to(self._known.config.sample):
            problems.warn(table, "it holds no ratings yet.")
        if state.notes:
            problems.warn(table, f"left out what stands beside answers: {some_of(state.notes)}.")
        if texts := state.other_texts:
            listed, hint = some_of(texts), self._known.texts.hint(next(iter(texts)))
            if state.on_known_texts or self._known.config.text_count:
                number = count_of(texts.total(), "rating")
                problems.warn(
                    table, f"left out {number} of texts not in the study: {listed}.{hint}"
                )
            else:
                problems.error(
                    table, f"none of its text ids ({listed}) is among the study's texts.{hint}"
                )
        for name, count in list(state.other_questions.items())[:20]:
            problems.warn(
                table,
                f'left out {count_of(count, "rating")} of "{excerpt(name)}", which is no question '
                f"of the study.{did_you_mean(name, self._known.codebook.by_id)}",
            )
        for option, count in list(state.other_options.items())[:20]:
            problems.warn(
                table,
                f"{option} is not in the codebook ({count_of(count, 'rating')}; "
                f"`unknown_options: {self._known.config.unknown_options}`).",
            )


def _report_lookalikes(ratings: Ratings, paths: Sequence[Path], problems: Problems) -> None:
    seen: dict[str, str] = {}
    for coder in ratings.coders:
        letters = "".join(filter(str.isalnum, fold(coder)))
        if (first := seen.setdefault(letters, coder)) != coder:
            problems.warn(
                paths[0],
                f'"{first}" and "{coder}" count as two coders. If they are one, use one name.',
            )


def _apply_filters(
    ratings: Ratings, codebook: Codebook, paths: Sequence[Path], problems: Problems
) -> None:
    for question in codebook.questions:
        if (condition := question.ask_if) is None:
            continue
        for coder in ratings.coders:
            parent = ratings.answers.get((condition.question, coder), {})
            ruled_out = {text for text, answer in parent.items() if not condition.met_by(answer)}
            ruled_out |= ratings.not_applicable.get((condition.question, coder), set())
            ratings.not_applicable[question.id, coder] = ruled_out
            answers = ratings.answers.get((question.id, coder), {})
            stray = sorted(text for text in ruled_out if answers.pop(text, ()) != ())
            if stray:
                problems.warn(
                    paths[0],
                    f'left out {count_of(len(stray), "answer")} of {coder} to "{question.id}", '
                    f'which their answer to "{condition.question}" rules out, as on "{stray[0]}".',
                )
