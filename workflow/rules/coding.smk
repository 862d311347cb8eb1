# In: the staged texts and each run's codebook and template. Out: <run>/answers.csv.
#
# Responses go to the cache, which is no rule's output.

TARGETS += in_run_folders(plan.runs, "answers.csv", "usage.json")


rule render_prompts:
    input:
        texts=layout.texts("{shard}"),
        spec=layout.spec(RUN),
    output:
        prompts=layout.prompts(RUN, "{shard}"),
    log:
        layout.log(f"render_prompts/{RUN}/{{shard}}"),
    # All prompts first, so that a fault in a template costs no request.
    priority: 10
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        content=digest_of(layout.texts("{shard}"), layout.spec(RUN)),
    message:
        f"Rendering the prompts of {RUN_IN_MESSAGE}."
    script:
        "../scripts/render_prompts.py"


rule run_batches:
    input:
        prompts=per_shard(layout.prompts, "batch"),
    output:
        done=layout.batches_done(RUN),
    log:
        layout.log(f"run_batches/{RUN}"),
    # It only waits, for up to a day.
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        hosted_jobs=int("max_cost" in plan.parts),
    message:
        f"Sending the batches of {RUN_IN_MESSAGE}."
    script:
        "../scripts/run_batches.py"


rule query_model:
    input:
        prompts=rules.render_prompts.output.prompts,
        batches=if_kind(layout.batches_done, "batch"),
    output:
        answers=layout.shard_answers(RUN, "{shard}"),
        requests=layout.shard_requests(RUN, "{shard}"),
        receipt=layout.receipt(RUN, "{shard}"),
    log:
        layout.log(f"query_model/{RUN}/{{shard}}"),
    localrule: "login_node" in plan.parts
    conda:
        ENVIRONMENT
    resources:
        hosted_jobs=lambda wildcards: int(kind_of(wildcards) == "openai"),
        mem_mb=2000,
        runtime=480,
    params:
        content=digest_of(layout.texts("{shard}"), layout.spec(RUN)),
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
        spec=layout.spec(RUN),
        answers=per_shard(layout.shard_answers, "openai", "batch", "local"),
        requests=per_shard(layout.shard_requests, "openai", "batch", "local"),
        receipts=per_shard(layout.receipt, "openai", "batch", "local"),
        given=if_kind(layout.given_answers, "file"),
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
    log:
        layout.log(f"merge_answers/{RUN}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        content=digest_of(layout.spec(RUN)),
    message:
        f"Collecting the answers of {RUN_IN_MESSAGE}."
    script:
        "../scripts/merge_answers.py"
