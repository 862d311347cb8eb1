# Names and helpers that the other rules files share. Each of them adds its files to TARGETS.

import re

TARGETS = []

ENVIRONMENT = "../envs/intercoder.yaml"

# Without run folders there is one run, whose paths can hold no wildcard.
RUN = "{run}" if plan.run_folders or not plan.runs else next(iter(plan.runs))
RUN_IN_MESSAGE = RUN.replace("{run}", "{wildcards.run}")
RUN_DIR = layout.run(RUN)
MODEL_RUNS = plan.runs_of("openai", "batch", "local")
ANSWERS = [layout.answers(run) for run in plan.runs]
CODINGS = [
    layout.study,
    layout.metadata,
    layout.empty_texts,
    layout.ratings,
    layout.gold,
]

# Hosted jobs take turns, each with the whole of `concurrency`, so that limits on requests,
# tokens and cost hold for the study as a whole.
workflow.register_resource("hosted_jobs", 1)


wildcard_constraints:
    run="|".join(map(re.escape, plan.runs)) or "none",
    shard=r"\d+",


def run_of(wildcards):
    return wildcards.get("run", RUN)


def kind_of(wildcards):
    return plan.runs[run_of(wildcards)]


def in_run_folders(runs, *names):
    return [layout.run(run) / name for run in runs for name in names]


def digest_of(*staged):
    """A `params` value that changes with the content of staged files, and with the code."""
    return lambda wildcards: plan.digest(
        *(str(path).format(**wildcards) for path in staged)
    )


def per_shard(path_of, *kinds):
    """The files of all shards, for runs of the given kinds."""
    return lambda wildcards: [
        path_of(run_of(wildcards), shard)
        for shard in plan.shards
        if kind_of(wildcards) in kinds
    ]


def if_kind(path_of, kind):
    return lambda wildcards: (
        [path_of(run_of(wildcards))] if kind_of(wildcards) == kind else []
    )


def memory(base_mb, mb_per_thousand_texts):
    """Grows with the corpus, and with each retry of a job."""
    megabytes = base_mb + mb_per_thousand_texts * plan.text_count // 1000
    return lambda wildcards, attempt: megabytes * attempt
