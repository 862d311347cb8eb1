"""The step that has a run's variants asked, for a codebook's audit or a check of robustness."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from intercoder.experiments.variants import ask_under
from intercoder.files import read_json, write_csv, write_json
from intercoder.steps.corpus import read_corpus
from intercoder.steps.job import Job, step
from intercoder.steps.model_access import NOT_IN_A_BATCH, ModelAccess
from intercoder.steps.stage_variants import AUDIT, Asking, read_variants
from intercoder.study.answers import AnswerRow

_NAMES = "variants.json"


@step
def ask_variants(job: Job) -> None:
    asking, run = Asking(job.params.purpose, job.run), job.study.runs[job.run]
    variants, texts = read_variants(job.input["variants"]), list(read_corpus([job.input["texts"]]))
    with ModelAccess(job) as access:
        halted = NOT_IN_A_BATCH if run.settings.batch and asking.purpose != AUDIT else None
        client = access.client(asking.name, run.settings, halted)
        coded = ask_under(variants, run, texts, client, f"Variants coded by {job.run}")
        access.write_receipt()
    write_variants(job.output["answers"], coded)


def write_variants(folder: Path, coded: Mapping[str, Sequence[AnswerRow]]) -> None:
    """Only the codes, since an archive without texts holds this folder as it is."""
    for number, rows in enumerate(coded.values()):
        codes = (row.without_words() for row in rows)
        write_csv(folder / f"{number}.csv", AnswerRow._fields, codes)
    write_json(folder / _NAMES, list(coded))


def variant_files(folder: Path) -> dict[str, Path]:
    """By the variant's name."""
    return {name: folder / f"{n}.csv" for n, name in enumerate(read_json(folder / _NAMES))}
