# In: the staged texts and each run's codebook and template. Out: <run>/answers.csv.
#
# Responses go to the cache, which is no rule's output.

from intercoder.steps import answered

SHARD = f"{RUN}/{{shard}}"
REPEATED = [run for run in plan.runs if SETTINGS["runs"][run]["repeats"] > 1]
WITH_PROBABILITIES = [
    run for run in plan.runs if SETTINGS["runs"][run]["probabilities"]
]


rule run_batches:
    input:
        texts=lambda wildcards: list(shards_of(wildcards).values()),
        variants=[],
    output:
        done=layout.of_run(RUN, "batches.json"),
    log:
        layout.log(f"run_batches/{RUN}"),
    # It only waits, for up to a day.
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        hosted_jobs=lambda wildcards: int(shares_a_budget(run_of(wildcards))),
    params:
        uses=uses("run_batches.py", THIS_RUN, "cache"),
        turns=lambda wildcards: [
            plan.turns[f"{run_of(wildcards)}/{shard}"]
            for shard in shards_of(wildcards)
        ],
    message:
        f"Sending the batches of {RUN_IN_MESSAGE}."
    script:
        "../scripts/run_batches.py"


rule query_model:
    input:
        texts=lambda wildcards: shards_of(wildcards)[wildcards.shard],
        batches=branch(
            lambda wildcards: kind_of(wildcards) == "batch",
            then=rules.run_batches.output.done,
        ),
    output:
        answers=layout.of_run(RUN, "answers/{shard}.csv"),
        requests=layout.of_run(RUN, "requests/{shard}.csv"),
        receipt=layout.receipt(SHARD),
    log:
        layout.log(f"query_model/{SHARD}"),
    localrule: SETTINGS["query_on_login_node"]
    conda:
        ENVIRONMENT
    resources:
        hosted_jobs=lambda wildcards: int(kind_of(wildcards) == "openai"),
        mem_mb=2000,
        runtime=480,
    params:
        uses=uses("query_model.py", THIS_RUN, "cache"),
        turn=turn_of(SHARD),
        shard_label=shard_label,
    message:
        f"Asking {RUN_IN_MESSAGE}."
    script:
        "../scripts/query_model.py"


use rule query_model as query_local_model with:
    wildcard_constraints:
        run="|".join(map(re.escape, plan.runs_of("local"))) or r"\b\B",
    localrule: False
    threads: 8
    resources:
        hosted_jobs=0,
        mem_mb=16000,
        runtime=480,


if plan.runs_of("local"):

    ruleorder: query_local_model > query_model

else:

    ruleorder: query_model > query_local_model


rule merge_answers:
    input:
        answers=of_shards(rules.query_model.output.answers, "given"),
        requests=of_shards(rules.query_model.output.requests, "given_requests"),
        receipts=of_shards(rules.query_model.output.receipt),
    output:
        answers=report(
            RUN_DIR / "answers.csv",
            caption="../report/answers.rst",
            category="Answers",
            labels={"run": RUN},
        ),
        requests=RUN_DIR / "requests.csv",
        usage=RUN_DIR / "usage.json",
        merged=layout.answers(RUN),
        answered=answered.record_of(layout, RUN),
        last_tried=layout.of_run(RUN, "last_tried.json"),
        ratings=RUN_DIR / "model_ratings.csv",
        spreadsheet=RUN_DIR / "model_ratings_spreadsheet.csv",
        unmatched=RUN_DIR / "unmatched_model_responses.json",
    log:
        layout.log(f"merge_answers/{RUN}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1000, 1),
        runtime=30,
    params:
        uses=uses("merge_answers.py", THIS_RUN, "units", "cache", "on_error"),
        asked=lambda wildcards: answered.asked(plan, run_of(wildcards)),
    message:
        f"Collecting the answers of {RUN_IN_MESSAGE}."
    script:
        "../scripts/merge_answers.py"


rule all_repeats:
    input:
        answers=rules.merge_answers.output.merged,
    output:
        table=RUN_DIR / "answers_all_repeats.csv",
    log:
        layout.log(f"all_repeats/{RUN}"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        uses=uses("all_repeats.py", THIS_RUN),
    message:
        "Listing the answers of every repeat."
    script:
        "../scripts/all_repeats.py"


rule list_probabilities:
    input:
        answers=rules.merge_answers.output.merged,
    output:
        table=RUN_DIR / "probabilities.csv",
    log:
        layout.log(f"list_probabilities/{RUN}"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        uses=uses("list_probabilities.py"),
    message:
        f"Listing the probabilities of {RUN_IN_MESSAGE}."
    script:
        "../scripts/list_probabilities.py"


TARGETS += expand(rules.merge_answers.output, run=plan.runs)
TARGETS += in_run_folders(REPEATED, "answers_all_repeats.csv")
TARGETS += in_run_folders(WITH_PROBABILITIES, "probabilities.csv")
# A job without its receipt has not finished.
TARGETS += [layout.receipt(job) for job in plan.turns]
