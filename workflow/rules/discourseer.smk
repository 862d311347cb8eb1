# In: a run's answers and the human ratings. Out: the files that Discourseer writes.

MERGED = ["dataframe.csv", "irr_results.json", "irr_results.png"]

TARGETS += in_run_folders(plan.runs, "model_ratings.csv")
if "conversation_log" in plan.parts:
    TARGETS += in_run_folders(MODEL_RUNS, "conversation_log.json")
if "copy_ratings" in plan.parts:
    TARGETS += [layout.results / "input_ratings"]


rule model_ratings:
    input:
        answers=rules.merge_answers.output.merged,
        usage=rules.merge_answers.output.usage,
    output:
        ratings=RUN_DIR / "model_ratings.csv",
        spreadsheet=RUN_DIR / "model_ratings_spreadsheet.csv",
        unmatched=RUN_DIR / "unmatched_model_responses.json",
        logfile=RUN_DIR / "logfile.log",
    log:
        layout.log(f"model_ratings/{RUN}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=30,
    message:
        "Writing the answers as ratings."
    script:
        "../scripts/model_ratings.py"


rule conversation_log:
    input:
        answers=rules.merge_answers.output.merged,
    output:
        conversations=RUN_DIR / "conversation_log.json",
    log:
        layout.log(f"conversation_log/{RUN}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=60,
    message:
        "Writing the conversation log."
    script:
        "../scripts/conversation_log.py"


rule copy_ratings:
    input:
        ratings=layout.ratings,
    output:
        folder=directory(layout.results / "input_ratings"),
    log:
        layout.log("copy_ratings"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        content=digest_of(layout.study, layout.ratings),
    message:
        "Copying the ratings."
    script:
        "../scripts/copy_ratings.py"


if plan.runs:

    rule merge_ratings:
        input:
            codings=CODINGS,
            answers=rules.merge_answers.output.merged,
        output:
            dataframe=RUN_DIR / "dataframe.csv",
            irr=RUN_DIR / "irr_results.json",
            agreements=RUN_DIR / "majority_agreements_of_files_and_questions.csv",
            disagreements=RUN_DIR / "disagreement_of_files_and_questions.csv",
            plot=RUN_DIR / "irr_results.png",
            heatmap=RUN_DIR / "majority_agreement_heatmap.png",
        log:
            layout.log(f"merge_ratings/{RUN}"),
        priority: 4
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(1000, 30),
            runtime=30,
        params:
            content=digest_of(*CODINGS),
        message:
            "Merging the answers with the humans'."
        script:
            "../scripts/merge_ratings.py"

else:

    rule merge_human_ratings:
        input:
            codings=CODINGS,
        output:
            merged=[layout.results / name for name in MERGED],
            alphas=expand(
                layout.results / "irr_results_krippendorff_alpha_{level}.csv",
                level=["questions", "options"],
            ),
            acceptable=expand(
                layout.results
                / "acceptable_questions_krippendorff_alpha_{threshold}.{suffix}",
                threshold=[0.6, 0.8],
                suffix=["json", "txt"],
            ),
        log:
            layout.log("merge_human_ratings"),
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(1000, 30),
            runtime=30,
        params:
            content=digest_of(*CODINGS),
        message:
            "Merging the humans' ratings."
        script:
            "../scripts/merge_ratings.py"


if "ratings" in plan.parts and plan.runs:
    TARGETS += expand(rules.merge_ratings.output, run=plan.runs)
elif "ratings" in plan.parts:
    TARGETS += rules.merge_human_ratings.output
