# In: a teacher's answers on a random subset. Out: a classifier's answers, shard by shard.

CLASSIFIERS = plan.runs_of("classifier")
WITH_DOUBTS = [run for run in CLASSIFIERS if SETTINGS["runs"][run]["ask_teacher_below"]]


if CLASSIFIERS:

    rule train_classifier:
        input:
            texts=lambda wildcards: plan.staged[f"training/{wildcards.run}"],
            teacher=lambda wildcards: layout.answers(teacher_of(wildcards)),
        output:
            fit=layout.of_run(RUN, "classifier.npz"),
            table=RUN_DIR / "training.csv",
        log:
            layout.log(f"train_classifier/{RUN}"),
        conda:
            ENVIRONMENT
        threads: lambda wildcards: 8 if holds_model(wildcards) else 1
        resources:
            mem_mb=4000,
            runtime=120,
        params:
            uses=uses("train_classifier.py", THIS_RUN, "cache"),
        message:
            f"Training {RUN_IN_MESSAGE}."
        script:
            "../scripts/train_classifier.py"

    rule classify_shard:
        input:
            texts=lambda wildcards: plan.staged[f"texts/{wildcards.shard}"],
            fit=rules.train_classifier.output.fit,
            teacher=branch(
                asks_teacher,
                then=lambda wildcards: layout.answers(teacher_of(wildcards)),
            ),
        output:
            **dict(rules.query_model.output.items()),
        log:
            layout.log(f"classify_shard/{SHARD}"),
        wildcard_constraints:
            run="|".join(map(re.escape, CLASSIFIERS)),
        localrule: SETTINGS["query_on_login_node"] and bool(WITH_DOUBTS)
        conda:
            ENVIRONMENT
        threads: lambda wildcards: 8 if holds_model(wildcards) else 1
        resources:
            hosted_jobs=lambda wildcards: int(
                asks_teacher(wildcards)
                and plan.runs[teacher_of(wildcards)] == "openai"
            ),
            mem_mb=lambda wildcards: 16000 if holds_model(wildcards) else 2000,
            runtime=480,
        params:
            uses=uses("classify_shard.py", THIS_RUN, "cache"),
            turn=turn_of(SHARD),
            shard_label=shard_label,
        message:
            f"Classifying with {RUN_IN_MESSAGE}."
        script:
            "../scripts/classify_shard.py"

    # Snakemake's --until stops short where a rule comes both before and after another.
    use rule merge_answers as merge_teacher_answers with:
        wildcard_constraints:
            run="|".join(
                re.escape(SETTINGS["runs"][one]["teacher"]) for one in CLASSIFIERS
            ),

    ruleorder: classify_shard > query_model
    ruleorder: merge_teacher_answers > merge_answers


TARGETS += in_run_folders(CLASSIFIERS, "training.csv")
