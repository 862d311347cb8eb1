# In: a run's answers and the human ratings. Out: the files that Discourseer writes.


rule conversation_log:
    input:
        **staged("split"),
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
    params:
        uses=uses("conversation_log.py", THIS_RUN, "cache"),
    message:
        "Writing the conversation log."
    script:
        "../scripts/conversation_log.py"


rule copy_ratings:
    input:
        **staged("ratings", "originals"),
    output:
        folder=directory(layout.results / "input_ratings"),
    log:
        layout.log("copy_ratings"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        uses=uses("copy_ratings.py", "codebook"),
    message:
        "Copying the ratings."
    script:
        "../scripts/copy_ratings.py"


if plan.runs:

    rule merge_ratings:
        input:
            **CODINGS,
            answers=rules.merge_answers.output.merged,
        output:
            dataframe=RUN_DIR / "dataframe.csv",
            irr=RUN_DIR / "irr_results.json",
            plot=RUN_DIR / "irr_results.png",
            agreements=RUN_DIR / "majority_agreements_of_files_and_questions.csv",
            disagreements=RUN_DIR / "disagreement_of_files_and_questions.csv",
            heatmap=RUN_DIR / "majority_agreement_heatmap.png",
        log:
            layout.log(f"merge_ratings/{RUN}"),
        priority: 5
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(1000, 30),
            runtime=30,
        params:
            uses=uses(
                "merge_ratings.py", "codebook", "coders", "model_coders", THIS_RUN
            ),
        message:
            "Merging the answers with the humans'."
        script:
            "../scripts/merge_ratings.py"

else:

    rule merge_human_ratings:
        input:
            **CODINGS,
            answers=[],
        output:
            dataframe=layout.results / "dataframe.csv",
            irr=layout.results / "irr_results.json",
            plot=layout.results / "irr_results.png",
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
        priority: 5
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(1000, 30),
            runtime=30,
        params:
            uses=uses("merge_ratings.py", *STUDY, "model_coders"),
        message:
            "Merging the humans' ratings."
        script:
            "../scripts/merge_ratings.py"


if "conversation_log" in plan.parts:
    TARGETS += in_run_folders(MODEL_RUNS, "conversation_log.json")
if "copy_ratings" in plan.parts:
    TARGETS += rules.copy_ratings.output
if "ratings" in plan.parts and plan.runs:
    TARGETS += expand(rules.merge_ratings.output, run=plan.runs)
elif "ratings" in plan.parts:
    TARGETS += rules.merge_human_ratings.output
