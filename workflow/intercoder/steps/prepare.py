"""Checks a whole study and stages its inputs, before any rule runs.

Staging is no rule, because a rule that read the whole corpus would make every shard run again.
"""

import os
from pathlib import Path

from intercoder.coding import tried
from intercoder.coding.load_study import load_study
from intercoder.coding.prompter import Prompter
from intercoder.errors import Problems
from intercoder.files import digest, pretty_json, read_json, write_if_changed
from intercoder.formats.names import did_you_mean
from intercoder.models.cache import format_folder, older_files
from intercoder.models.client import unknown_price
from intercoder.models.cost import price
from intercoder.models.reply import Usage
from intercoder.shipped import code_digest
from intercoder.steps.corpus import read_corpus, stage_corpus
from intercoder.steps.layout import Layout
from intercoder.steps.open_answers import stage_open_answers
from intercoder.steps.places import Places
from intercoder.steps.plan import Plan
from intercoder.steps.recorded import stage_recorded
from intercoder.steps.split import sample_facts
from intercoder.steps.stage_ratings import stage_ratings
from intercoder.steps.staging import Staged
from intercoder.study.config import Config
from intercoder.study.study import PACE_SETTINGS, Run, Study

# The conversation log repeats every prompt, so a larger corpus gets one only on request.
LOGGED_TEXTS = 2000


def prepare(config: Config, results: Path | None = None, problems: Problems | None = None) -> Plan:
    """Raises a UserError that lists every problem. `results` stages somewhere else."""
    layout = Layout(results or config.results, config.run_folders)
    problems = problems or Problems()
    study = load_study(config, problems)
    corpus, ratings = None, Staged()
    with problems.collecting():
        if config.texts:
            corpus = stage_corpus(config, config.texts, layout, problems)
    if study.codebook and config.recorded:
        ratings = stage_recorded(study, config.recorded, layout)
    elif study.codebook:
        ratings = stage_ratings(study, study.codebook, corpus, layout, problems)
    facts = ratings.facts | (corpus.facts if corpus else {})
    study = study.model_copy(update={"coders": facts.get("coders", {})})
    with problems.collecting():
        format_folder(config.cache)
    if corpus or not config.texts:
        _check_columns(config, facts.get("columns", []), problems)
    for name in () if config.recorded else study.runs.keys() & config.model_runs.keys():
        with problems.collecting():
            _check_run(name, study, layout, facts.get("shards", []), problems)
    with problems.collecting():
        open_answers = stage_open_answers(study, layout, problems)
    with problems.collecting():
        question_set = _stage_question_set(study, corpus, layout, problems)
    problems.raise_errors()
    staged = [corpus or Staged(), ratings, open_answers, question_set]

    plan = Plan(
        results=str(layout.results),
        run_folders=layout.run_folders,
        runs={name: "file" if config.recorded else _kind(run) for name, run in study.runs.items()},
        shards=facts.get("shards", []),
        text_count=facts.get("count", 0),
        parts=_parts(study, facts.get("count", 0))
        + [part for one in staged for part in one.facts.get("parts", [])],
        digests={path: content for one in staged for path, content in one.digests.items()}
        | _stage_study(study, layout)
        | {"history": _history_digest(study, layout)},
        warnings=problems.warnings,
    )
    _reopen_unfinished_shards(plan)
    return plan


def _stage_question_set(
    study: Study, corpus: Staged | None, layout: Layout, problems: Problems
) -> Staged:
    config = study.config
    if not (config.question_set or config.audit_codebook or Places(layout).result("").exists()):
        return Staged()
    # Imported here, since it takes time that other studies need not spend.
    from intercoder.steps.stage_question_set import stage_question_set

    return stage_question_set(study, corpus, layout, problems)


def _kind(run: Run) -> str:
    settings = run.settings
    return "file" if not settings.model else "batch" if settings.batch else settings.provider


def _parts(study: Study, texts: int) -> list[str]:
    config = study.config
    present = {
        "conversation_log": texts <= LOGGED_TEXTS
        if config.conversation_log is None
        else config.conversation_log,
        "copy_ratings": config.copy_ratings != "none",
        "max_cost": config.max_cost is not None,
        "codebook": study.codebook,
        "ratings": study.coders,
        "login_node": study.config.query_on_login_node,
    }
    return [part for part, value in present.items() if value]


def _check_columns(config: Config, columns: list[str], problems: Problems) -> None:
    wanted = config.estimates
    for name in filter(None, [*wanted.by, wanted.probability_column, wanted.stratum_column]):
        if name not in columns:
            problems.error(
                config.texts or "texts",
                f'there is no metadata column "{name}", which `estimates` names.'
                f"{did_you_mean(name, columns)}",
            )


def _check_run(
    name: str, study: Study, layout: Layout, shards: list[str], problems: Problems
) -> None:
    run = study.runs[name]
    prompter = Prompter(run)
    if first_text := next(read_corpus(layout, shards), None):
        prompter.units(first_text)
    if not prompter.shows_text:
        problems.warn(run.settings.template, "the template never shows the text to the model.")
    has_budget = run.settings.max_cost is not None or study.config.max_cost is not None
    if has_budget and price(run.settings, Usage()) is None:
        raise unknown_price(run.settings)


def _stage_study(study: Study, layout: Layout) -> dict[str, str]:
    def write(path: Path, content: dict[str, object]) -> dict[str, str]:
        return {str(path): write_if_changed(path, pretty_json({"code": code_digest(), **content}))}

    digests = write(layout.study, {"study": study.model_dump(mode="json")})
    for name, run in study.runs.items():
        spec = run.model_dump(mode="json", exclude={"settings": PACE_SETTINGS})
        digests |= write(layout.spec(name), {"run": spec, "cache": str(study.config.cache)})
    return digests


def _history_digest(study: Study, layout: Layout) -> str:
    """What the history and the methods section say besides this run's own figures."""
    own = [tried.configuration(name, run) for name, run in study.runs.items()]
    records = tried.records_about(study.config.cache, {question.id for question in study.questions})
    others = [path.name for path, one in records.items() if one["configuration"] not in own]
    return digest([others, sample_facts(layout)])


def _reopen_unfinished_shards(plan: Plan) -> None:
    """A shard is done only if it lacks no response, and its cache files are as it saw them."""
    layout = plan.layout
    for run in plan.runs_of("openai", "batch", "local"):
        for shard in plan.shards:
            path = layout.receipt(run, shard)
            if path.exists() and not receipt_holds(path):
                for output in (
                    path,
                    layout.shard_answers(run, shard),
                    layout.answers(run),
                    layout.batches_done(run),
                ):
                    output.unlink(missing_ok=True)
                (layout.run(run) / "answers.csv").unlink(missing_ok=True)


def receipt_holds(path: Path) -> bool:
    try:
        receipt = read_json(path)
        stats = {file: os.stat(file) for file in receipt["cache_files"]}
    except (OSError, ValueError):
        return False
    now = {file: [stat.st_size, stat.st_mtime_ns] for file, stat in stats.items()}
    is_outranked = receipt.get("older") != older_files(list(map(Path, stats)))
    return not receipt["open"] and now == receipt["cache_files"] and not is_outranked
