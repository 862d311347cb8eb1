# In: every table of results. Out: report.html, the methods section, and the history of trials.

TABLES = [*rules.reliability.output, *rules.estimates.output]
USAGE = in_run_folders(plan.runs, "usage.json")
TEXTS = [layout.texts(shard) for shard in plan.shards]
HAS_CODEBOOK = "codebook" in plan.parts


rule history:
    input:
        tables=rules.reliability.output.tables,
    output:
        table=report(
            layout.results / "history.csv",
            caption="../report/history.rst",
            category="Tables",
        ),
    log:
        layout.log("history"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        content=digest_of("history"),
    message:
        "Recording what was tried."
    script:
        "../scripts/history.py"


rule methods:
    input:
        tables=TABLES,
        history=rules.history.output.table,
        usage=USAGE,
    output:
        markdown=report(
            layout.results / "methods.md",
            caption="../report/methods.rst",
            category="For the paper",
        ),
        latex=layout.results / "methods.tex",
        references=layout.results / "methods.bib",
    log:
        layout.log("methods"),
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Writing the methods section."
    script:
        "../scripts/methods.py"


rule report_page:
    input:
        tables=(
            [*TABLES, *rules.history.output, *USAGE, *ANSWERS] if HAS_CODEBOOK else []
        ),
        texts=TEXTS,
        question_set=QUESTION_RESULTS,
    output:
        page=report(
            layout.results / "report.html",
            caption="../report/page.rst",
            category="For the paper",
        ),
    log:
        layout.log("report_page"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1500, 20),
        runtime=60,
    params:
        content=digest_of(layout.study, *TEXTS),
        warnings=plan.warnings,
    message:
        "Writing the report."
    script:
        "../scripts/report_page.py"


TARGETS += rules.report_page.output
if HAS_CODEBOOK:
    TARGETS += rules.methods.output
