# In: the answers of a run with a span question, and the texts. Out: <run>/spans.csv.

MARKING_RUNS = [run for run in plan.runs if f"passages/{run}" in plan.parts]


rule list_passages:
    input:
        answers=rules.merge_answers.output.merged,
        texts=TEXTS,
    output:
        spans=report(
            RUN_DIR / "spans.csv",
            caption="../report/spans.rst",
            category="Answers",
            labels={"run": RUN, "table": "passages"},
        ),
        invented=RUN_DIR / "invented_quotations.csv",
    log:
        layout.log(f"list_passages/{RUN}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1000, 2),
        runtime=30,
    params:
        uses=uses("list_passages.py", THIS_RUN),
    message:
        f"Listing the passages of {RUN_IN_MESSAGE}."
    script:
        "../scripts/list_passages.py"


TARGETS += in_run_folders(MARKING_RUNS, "spans.csv", "invented_quotations.csv")
