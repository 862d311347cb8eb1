"""Reads the humans' ratings, the gold standard and runs made elsewhere, for the rules to use."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from intercoder.discourseer import ratings as discourseer
from intercoder.errors import Problems
from intercoder.files import write_if_changed
from intercoder.pipeline.answers import NOT_APPLICABLE, OK, RATING_COLUMNS, AnswerRow
from intercoder.pipeline.corpus import read_metadata, write_metadata
from intercoder.pipeline.inclusion import stage_inclusion
from intercoder.pipeline.layout import Layout
from intercoder.pipeline.split import stage_split
from intercoder.pipeline.staging import Staged, fingerprint, stage
from intercoder.pipeline.study import Study
from intercoder.study import rating_layouts
from intercoder.study.codebook import Codebook, encode_answer
from intercoder.study.ratings import Ratings, read_ratings
from intercoder.study.texts import text_lookup

LAYOUTS = (*rating_layouts.LAYOUTS, *discourseer.LAYOUTS)
_SETTINGS = {"ratings", "gold", "unknown_options", "encoding", "estimates"}


def stage_ratings(
    study: Study, codebook: Codebook, corpus: Staged | None, layout: Layout, problems: Problems
) -> Staged:
    """Without a corpus, the study's texts are those that the ratings name."""
    config = study.config
    given = {name: run.settings.ratings for name, run in study.runs.items() if run.settings.ratings}
    settings = [
        config.model_dump(mode="json", include=_SETTINGS),
        codebook.model_dump(),
        {name: list(study.runs[name].codebook.by_id) for name in given},
        corpus and corpus.digests[str(layout.metadata)],
        str(layout.work),
    ]

    def read(problems: Problems) -> Staged:
        metadata = read_metadata(layout) if corpus else {}
        texts = text_lookup(metadata) if corpus else None

        def ratings_in(paths: Sequence[Path]) -> Ratings:
            return read_ratings(paths, codebook, texts, LAYOUTS, config, problems)

        humans, gold = ratings_in(config.ratings), ratings_in(config.gold)
        runs = {name: ratings_in([path]) for name, path in given.items()}
        digests: dict[str, str] = {}
        if corpus is None:
            ids = humans.text_ids().union(*(one.text_ids() for one in (gold, *runs.values())))
            metadata = {text: {} for text in sorted(ids)}
            digests |= write_metadata(layout, metadata)
        _check_gold(gold, config.gold, problems)
        digests |= _write(layout.ratings, _rating_rows(humans))
        digests |= _write(layout.gold, _rating_rows(gold))
        digests |= stage_inclusion(config, metadata, layout, problems)
        digests |= stage_split(layout, {}, [])
        for name, ratings in runs.items():
            if len(ratings.coders) > 1:
                coders = ", ".join(ratings.coders)
                problems.error(
                    given[name], f"a run's file must hold one coder, not several: {coders}."
                )
            rows = _run_rows(ratings, metadata, study.runs[name].codebook)
            digests |= _write(layout.given_answers(name), rows)
        return Staged(digests, {"coders": humans.coders, "count": len(metadata)})

    inputs = fingerprint([*config.ratings, *config.gold, *given.values()], settings)
    return stage(layout.work / "ratings.json", inputs, problems, read)


def _check_gold(gold: Ratings, paths: Sequence[Path], problems: Problems) -> None:
    decided: dict[tuple[str, str], object] = {}
    for (question, _), answers in gold.answers.items():
        for text, answer in answers.items():
            if decided.setdefault((question, text), answer) != answer:
                problems.error(
                    paths[0], f'there are two gold answers to "{question}" for "{text}".'
                )


def _rating_rows(ratings: Ratings) -> Iterator[tuple[str, ...]]:
    for (question, coder), answers in sorted(ratings.answers.items()):
        for text in sorted(answers):
            yield text, question, coder, OK, encode_answer(answers[text])
    for (question, coder), texts in sorted(ratings.not_applicable.items()):
        for text in sorted(texts):
            yield text, question, coder, NOT_APPLICABLE, ""


def _run_rows(
    ratings: Ratings, texts: Iterable[str], codebook: Codebook
) -> Iterator[tuple[str, ...]]:
    coder = next(iter(ratings.coders), "")
    for text in texts:
        for question in codebook.by_id:
            answer = ratings.answers.get((question, coder), {}).get(text)
            ruled_out = text in ratings.not_applicable.get((question, coder), ())
            status = NOT_APPLICABLE if ruled_out else "empty" if answer is None else OK
            yield AnswerRow(text, question, "0", status, encode_answer(answer))[
                : len(RATING_COLUMNS)
            ]


def _write(path: Path, rows: Iterable[tuple[str, ...]]) -> dict[str, str]:
    content = io.StringIO()
    writer = csv.writer(content, lineterminator="\n")
    writer.writerow(RATING_COLUMNS)
    writer.writerows(rows)
    return {str(path): write_if_changed(path, content.getvalue())}
