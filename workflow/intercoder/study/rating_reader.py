"""Reads coders' tables, and checks every entry against the codebook and the texts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from intercoder.errors import Problems, place
from intercoder.formats.names import excerpt, fold, plain_id
from intercoder.formats.tables import Table
from intercoder.study.answer_types.base import Typed
from intercoder.study.answer_types.multiple import NONE_OF_THESE
from intercoder.study.answers import Answer, encode_answer
from intercoder.study.codebook import Question
from intercoder.study.rating_checks import Tally, report_across, report_unread
from intercoder.study.rating_files import Source, rating_sources
from intercoder.study.rating_headings import takes_several
from intercoder.study.rating_layouts import Entry, Known, Layouts
from intercoder.study.rating_rounds import Answers, settle
from intercoder.study.ratings import FileRead, Note, Ratings, typed_answer
from intercoder.study.repeated_rows import Places, RepeatedRows
from intercoder.study.span_ratings import typed_passages

_ROWS_PER_TABLE = 1 << 32
# Round, question, coder and text.
_Key = tuple[int, str, str, str]


def read_ratings(
    paths: Sequence[Path],
    layouts: Layouts,
    known: Known,
    problems: Problems,
    only_coder: str | None = None,
) -> Ratings:
    """With `only_coder`, all files speak with one voice, under that name."""
    codebook = known.codebook.with_former_options()
    as_rated = replace(known, codebook=codebook, is_gold=known.is_gold or only_coder == "gold")
    reader, tallies = _Reader(as_rated, problems, only_coder), []
    for sources in rating_sources(paths, layouts, as_rated, problems):
        own = []
        for source in sources:
            with problems.collecting():
                own.append(reader.read(source))
        if len(own) == len(sources) and not _may_be_sealed(own, layouts, known):
            report_unread(own, as_rated, problems)
        tallies += own
    ratings = settle(
        reader.rounds, reader.coders, known.codebook, lambda line: problems.warn(paths[0], line)
    )
    ratings.notes = sorted(reader.notes)
    ratings.files = [tally.read for tally in tallies]
    if tallies:
        report_across(tallies, ratings, paths[0], known, problems)
    return ratings


def _may_be_sealed(tallies: Sequence[Tally], layouts: Layouts, known: Known) -> bool:
    """Whether the tables of a file that gave nothing hold ratings of sealed texts."""
    path, empty = tallies[0].read.table.path, sum(not one.read.answers for one in tallies)
    if not known.sealed or not empty or known.is_in_sample(path):
        return False
    whole = read_ratings([path], layouts, replace(known, sealed=frozenset()), Problems())
    return sum(not read.answers for read in whole.files) < empty


class _Reader:
    def __init__(self, known: Known, problems: Problems, only_coder: str | None) -> None:
        self.rounds: dict[int, Answers] = defaultdict(dict)
        self.coders: dict[str, str] = {}
        self.notes: set[Note] = set()
        self._known = known
        self._problems = problems
        self._only_coder = only_coder
        self._tables: list[Table] = []
        self._places: dict[tuple[int, str, str], Places] = defaultdict(Places)
        self._coder_spellings: dict[str, str] = {}
        self._understood: dict[tuple[str, ...], Typed] = {}
        # The first row and the options so far, of this table's answers with a row per option.
        self._pieces: dict[_Key, tuple[int, tuple[str, ...]]] = {}
        self._repeats = RepeatedRows(known, 0)

    def read(self, source: Source) -> Tally:
        table, reading = source.table, source.reading
        self._tables.append(table)
        self._pieces = {}
        tally = Tally(FileRead(table, reading.name, reading.id_column, reading.coder_column))
        tally.landmarks = reading.landmarks
        errors_before = len(self._problems.errors)
        self._repeats = RepeatedRows(self._known, (len(self._tables) - 1) * _ROWS_PER_TABLE)
        quick, shortcut = reading.unless_taken, partial(self._repeats.sieve, tally)
        for entry in quick(self._problems, shortcut) if quick else reading.entries(self._problems):
            try:
                self._take(entry, source, tally)
            except ValueError as error:
                tally.has_errors = True
                self._problems.error(table, str(error), entry.row)
        for key, (row, options) in self._pieces.items():
            self._store(key, self._known.codebook.by_id[key[1]].selection(options), row, tally)
        tally.report(self._known, self._problems)
        tally.has_errors |= len(self._problems.errors) > errors_before
        return tally

    def _take(self, entry: Entry, source: Source, tally: Tally) -> None:
        known = self._known
        text = known.texts.get(entry.text)
        question_id = known.codebook.lookup.get_labelled(entry.question)
        number = source.round if entry.round is None else entry.round
        tally.on_known_texts += bool(text)
        if text in known.sealed:
            return
        if text and entry.note.strip() and (question_id or not entry.question):
            coder = self._coder(entry, source)
            self.notes.add(Note(text, coder, question_id or "", number, entry.note.strip()))
        if entry.note and not entry.question and not entry.values:
            return
        if question_id and not entry.text.strip():
            raise ValueError("the text's id is missing. Fill it in on every row.")
        if text and not entry.question.strip() and "".join(entry.values).strip():
            raise ValueError("the question is missing. Fill it in on every row.")
        if not text:
            tally.other_texts[entry.text] += 1
            return
        if question_id is None:
            tally.other_questions[entry.question] += 1
            return
        question = known.codebook.by_id[question_id]
        if known.numbering and (entry.answer is not None or "".join(entry.values).strip()):
            # Before the answer is read, since a quotation is looked for in today's unit.
            text = known.numbering.follow(
                text, self._coder(entry, source), question_id, entry.shown
            )
            if text in known.sealed:
                return
        answer, strangers = self._answer(question, entry, text, tally)
        tally.other_options.update(f'"{one}" for "{question_id}"' for one in strangers)
        if answer is None:
            return
        coder = self._coder(entry, source)
        self.coders.setdefault(coder, source.label if entry.coder is None else coder)
        key = (number, question_id, coder, text)
        if (
            source.reading.row_per_option
            and isinstance(answer, tuple)
            and takes_several(question)
            and len(answer) + len(strangers) == 1
        ):
            row, options = self._pieces.get(key, (entry.row, ()))
            self._pieces[key] = (row, options + answer)
        else:
            self._store(key, answer, entry.row, tally)
            if not (strangers or entry.note or known.numbering) and entry.answer is None:
                self._learn_from(entry, question, key, answer)

    def _learn_from(self, entry: Entry, question: Question, key: _Key, answer: Answer) -> None:
        if question.has_options and not question.kind.is_span:
            answers = self.rounds[key[0]][key[1:3]]
            self._repeats.learn(entry.row, answer, answers, self._places[key[:3]])

    def _answer(self, question: Question, entry: Entry, text: str, tally: Tally) -> Typed:
        if entry.answer is not None:
            return entry.answer, []
        values = entry.values
        # In a CSV file, further cells are the rest of an answer that holds the separator.
        if tally.read.table.sheet and not question.has_options and values[1:]:
            tally.beside_answers.append("".join(values[1:]))
            values = values[:1]
        if self._known.config.missing_values:
            given = [one for one in values if not self._known.is_missing(one, question)]
            if len(given) < len(values) and not "".join(given).strip():
                tally.read.missing += 1
                return None, []
            values = given
        if question.kind.is_span:
            return typed_passages(question, values, self._known.texts.content(text)), []
        key = (question.id, *values)
        if key not in self._understood:
            policy = self._known.config.unknown_options
            self._understood[key] = typed_answer(question, values, policy)
        if isinstance(self._understood[key][0], float):
            tally.note_number(question.id, "".join(values), entry.row)
        return self._understood[key]

    def _coder(self, entry: Entry, source: Source) -> str:
        typed = self._only_coder or (source.owner if entry.coder is None else entry.coder)
        if typed not in self._coder_spellings:
            if not typed.strip():
                raise ValueError("the coder is missing. Fill it in on every row.")
            name = self._coder_spellings.setdefault(fold(typed), plain_id(typed))
            self._coder_spellings[typed] = name
        return self._coder_spellings[typed]

    def _store(self, key: _Key, answer: Answer, row: int, tally: Tally) -> None:
        number, question, coder, text = key
        answers = self.rounds[number].setdefault((question, coder), {})
        here, places = len(self._tables) - 1, self._places[key[:3]]
        if text not in answers:
            places.in_order.append(here * _ROWS_PER_TABLE + row)
        earlier = answers.setdefault(text, answer)
        tally.count(number, question, coder, text)
        if earlier == answer:
            return
        table, first_row = divmod(places.of(text, answers), _ROWS_PER_TABLE)
        there = f"row {first_row}" if table == here else place(self._tables[table], first_row)
        new, old = (excerpt(encode_answer(one)) or NONE_OF_THESE for one in (answer, earlier))
        may_be_several = table == here and not tally.read.coder_column and not self._only_coder
        self._problems.error(
            self._tables[here],
            f'{coder} answers "{question}" for "{text}" twice: "{new}" here and "{old}" in '
            f"{there}. Keep one, or number them 1 and 2 in a column `round`."
            + " If the rows are different coders', name their column with `coder_column`."
            * may_be_several,
            row,
        )
