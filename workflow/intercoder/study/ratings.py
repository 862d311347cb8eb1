"""Coders' answers, checked against the codebook and the texts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from intercoder.errors import Problems, UserError, count_of, place
from intercoder.study.codebook import Answer, Codebook, Question, encode_answer
from intercoder.study.config import Config
from intercoder.study.names import Lookup, did_you_mean, excerpt, fold, parse_number, plain_id, tidy
from intercoder.study.rating_layouts import Entry, Layout, Reading
from intercoder.study.tables import TABLE_SUFFIXES, Table, read_tables
from intercoder.study.texts import files_in

_ROWS_PER_TABLE = 1 << 32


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


def read_ratings(
    paths: Sequence[Path],
    codebook: Codebook,
    texts: Lookup[str] | None,
    layouts: Sequence[Layout],
    config: Config,
    problems: Problems,
) -> Ratings:
    """Read every file. Without `texts`, any text id is accepted."""
    reader = _Reader(codebook, texts, config, problems)
    files = list(dict.fromkeys(_rating_files(paths, problems)))
    stems = Counter(fold(file.stem) for file in files)
    for file in files:
        with problems.collecting():
            readings = list(_readings(file, codebook, layouts, config, problems))
            # Files with one name in two folders are two coders.
            owner = tidy(
                f"{file.parent.name}/{file.name}" if stems[fold(file.stem)] > 1 else file.stem
            )
            for table, reading in readings:
                if len(readings) == 1:
                    reader.read(table, reading, owner, owner if "/" in owner else tidy(file.name))
                else:
                    sheet = f"{owner}/{table.sheet}" if len(files) > 1 else str(table.sheet)
                    reader.read(table, reading, tidy(sheet), tidy(sheet))
    ratings = reader.ratings
    ratings.coders = dict(sorted(ratings.coders.items()))
    _apply_filters(ratings, codebook, paths, problems)
    return ratings


def _rating_files(paths: Sequence[Path], problems: Problems) -> Iterator[Path]:
    for path in paths:
        files = [Path(file) for file in files_in(path)]
        if not path.exists():
            problems.error(path, "no such file or folder. Correct the path in the config.")
        elif not files:
            problems.warn(path, "the folder holds no ratings yet.")
        for file in files:
            if file == path or file.suffix.lower() in TABLE_SUFFIXES:
                yield file
            elif file.stem.lower() != "readme":
                problems.warn(file, "left out, since it is not a CSV file or a workbook.")


def _readings(
    file: Path, codebook: Codebook, layouts: Sequence[Layout], config: Config, problems: Problems
) -> Iterator[tuple[Table, Reading]]:
    def recognise(table: Table) -> Reading | None:
        return next(filter(None, (layout(table, codebook) for layout in layouts)), None)

    tables = read_tables(file, config.encoding, recognise)
    if not any(reading for _, reading in tables):
        raise UserError(
            f"{file}: found no ratings of the codebook's questions "
            f"({excerpt(', '.join(codebook.by_id), 100)}). Expected, for example, the columns "
            "text_id, coder, question_id and option_id."
        )
    for table, reading in tables:
        if reading:
            yield table, reading
        else:
            problems.warn(table, "left out, since it holds no ratings.")


class _Reader:
    def __init__(
        self, codebook: Codebook, texts: Lookup[str] | None, config: Config, problems: Problems
    ) -> None:
        self.ratings = Ratings()
        self._codebook = codebook
        self._texts = texts
        self._unknown_options = config.unknown_options
        self._problems = problems
        self._tables: list[Table] = []
        # Table and row in one number: there can be millions.
        self._places: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        self._coder_spellings: dict[str, str] = {}
        self._understood: dict[tuple[str, ...], tuple[Answer | None, list[str]]] = {}

    def read(self, table: Table, reading: Reading, owner: str, label: str) -> None:
        self._tables.append(table)
        other_texts: Counter[str] = Counter()
        other_questions: Counter[str] = Counter()
        unknown: Counter[str] = Counter()
        on_known_texts = 0
        for entry in reading.entries(self._problems):
            text = self._texts.get(entry.text) if self._texts else plain_id(entry.text)
            question_id = self._codebook.lookup.get(entry.question)
            on_known_texts += bool(text)
            if not text:
                other_texts[entry.text] += 1
            elif question_id is None:
                other_questions[entry.question] += 1
            else:
                question = self._codebook.by_id[question_id]
                try:
                    answer, strangers = self._understand(question, entry.values)
                    for stranger in strangers:
                        unknown[f'"{stranger}" for "{question_id}"'] += 1
                    if answer is not None:
                        coder = self._coder(entry, owner, label)
                        self._store(question, coder, text, answer, entry.row, reading)
                except ValueError as error:
                    self._problems.error(table, str(error), entry.row)
        self._report_left_out(table, on_known_texts, other_texts, other_questions, unknown)

    def _coder(self, entry: Entry, owner: str, label: str) -> str:
        typed = owner if entry.coder is None else entry.coder
        if typed not in self._coder_spellings:
            if not typed.strip():
                raise ValueError("the coder is missing. Fill it in.")
            name = self._coder_spellings.setdefault(fold(typed), plain_id(typed))
            self._coder_spellings[typed] = name
            self.ratings.coders.setdefault(name, label if entry.coder is None else name)
        return self._coder_spellings[typed]

    def _understand(self, question: Question, values: list[str]) -> tuple[Answer | None, list[str]]:
        key = (question.id, *values)
        if key not in self._understood:
            self._understood[key] = typed_answer(question, values, self._unknown_options)
        return self._understood[key]

    def _store(
        self, question: Question, coder: str, text: str, answer: Answer, row: int, reading: Reading
    ) -> None:
        answers = self.ratings.answers.setdefault((question.id, coder), {})
        places = self._places[question.id, coder]
        earlier = answers.setdefault(text, answer)
        here = len(self._tables) - 1
        first = places.setdefault(text, here * _ROWS_PER_TABLE + row)
        if earlier == answer:
            return
        table, first_row = divmod(first, _ROWS_PER_TABLE)
        if (
            reading.row_per_option
            and table == here
            and isinstance(earlier, tuple)
            and isinstance(answer, tuple)
            and earlier
            and len(answer) == 1
        ):
            answers[text] = question.selection(earlier + answer)
            return
        there = f"row {first_row}" if table == here else place(self._tables[table], first_row)
        raise ValueError(
            f'{coder} answers "{question.id}" for "{text}" twice: "'
            f'{excerpt(encode_answer(answer))}" '
            f'here and "{excerpt(encode_answer(earlier))}" in {there}. Keep one.'
        )

    def _report_left_out(
        self,
        table: Table,
        on_known_texts: int,
        texts: Counter[str],
        questions: Counter[str],
        options: Counter[str],
    ) -> None:
        def listed(names: Counter[str]) -> str:
            return excerpt(", ".join(f'"{name}"' for name in list(names)[:20]), 150)

        if texts and not on_known_texts:
            self._problems.error(
                table, f"none of its text ids ({listed(texts)}) is among the study's texts."
            )
        elif texts:
            number = count_of(texts.total(), "rating")
            self._problems.warn(
                table, f"left out {number} of texts not in the study: {listed(texts)}"
            )
        for name, count in list(questions.items())[:20]:
            self._problems.warn(
                table,
                f'left out {count_of(count, "rating")} of "{excerpt(name)}", which is no question '
                f"of the study.{did_you_mean(name, self._codebook.by_id)}",
            )
        for option, count in list(options.items())[:20]:
            self._problems.warn(
                table,
                f"{option} is not in the codebook ({count_of(count, 'rating')}; "
                f"`unknown_options: {self._unknown_options}`).",
            )


def typed_answer(
    question: Question, cells: Sequence[str], unknown_options: str = "error"
) -> tuple[Answer | None, list[str]]:
    """The answer in a coder's cells (None if missing), and options that the codebook lacks."""
    values = [cell.strip() for cell in cells if cell.strip()]
    if question.type == "multiple":
        values = [part for value in values for part in _split_options(question, value)]
    elif not values:
        return None, []
    if question.type == "open":
        return ", ".join(values), []
    ids = [question.id_by_id_or_name.get(value) for value in values]
    if question.type != "multiple" and len({i or v for i, v in zip(ids, values, strict=True)}) > 1:
        raise ValueError(
            f'"{question.id}" takes one answer, but has {len(values)}: '
            f"{excerpt(', '.join(values))}. Keep one."
        )
    if question.type == "number":
        number = parse_number(values[0])
        if complaint := question.out_of_bounds(number):
            raise ValueError(f'"{question.id}": {complaint}')
        return number, []
    unknown = [tidy(value) for value, found in zip(values, ids, strict=True) if found is None]
    if unknown and unknown_options == "error":
        raise ValueError(
            f'"{question.id}" has no option "{excerpt(unknown[0])}".'
            f"{did_you_mean(unknown[0], question.option_ids)}"
        )
    if question.type == "multiple":
        only_dropped = unknown_options == "drop" and unknown and not any(ids)
        return None if only_dropped else question.selection(filter(None, ids)), unknown
    # An unknown value has no place in an order, so only a nominal question can keep it.
    if unknown and unknown_options == "keep" and question.type == "single":
        return unknown[0], unknown
    return ids[0], unknown


def _split_options(question: Question, cell: str) -> list[str]:
    """Options may share a cell. A name that holds a comma stays whole."""
    if question.id_by_id_or_name.get(cell):
        return [cell]
    parts = re.split(r"[|;\n]" if re.search(r"[|;\n]", cell) else ",", cell)
    return [part.strip() for part in parts if part.strip()]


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
                    f'left out {count_of(len(stray), "answer")} of {coder} to "'
                    f'{question.id}", which '
                    f'their answer to "{condition.question}" rules out, as on "{stray[0]}".',
                )
