# In: every table of results. Out: the plots, report.html, the methods section and the history.

from intercoder.report.page.folders import outside_paths

HAS_CODEBOOK = "codebook" in plan.parts
TABLES = [*rules.reliability.output, *rules.estimates.output.tables, *ROBUSTNESS]
# What the texts for the paper say of the study.
DESCRIBED = [*STUDY, "model_coders", "text_count", "cache", "recorded"]
DESCRIBED += ["seed", "resamples", "alt_test"]

TOPICS = ["estimates", "robustness"] if ROBUSTNESS else ["estimates"]
if "ratings" in plan.parts:
    TOPICS += ["reliability", "accuracy"] if plan.runs else ["reliability"]


rule plots:
    input:
        tables=TABLES,
    output:
        folders=[
            report(
                directory(layout.results / "plots" / topic),
                patterns=["{name}.png"],
                caption="../report/plots.rst",
                category="Plots",
                subcategory=topic,
            )
            for topic in TOPICS
        ],
    log:
        layout.log("plots"),
    priority: 4
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        uses=uses("plots.py", *STUDY, "model_coders", "estimates", "regressions"),
        results=lambda wildcards: RESULTS,
    message:
        "Drawing plots."
    script:
        "../scripts/plots.py"


rule methods:
    input:
        **CODINGS,
        **staged("split", "fieldwork", "past", "scorer"),
        **staged("further_ratings", "further_gold"),
        given=[
            layout.answers(run)
            for run in plan.runs
            if SETTINGS["runs"][run]["ratings"]
        ],
        tables=[*TABLES, *QUESTION_RESULTS],
        usage=USAGE,
    output:
        history=report(
            layout.results / "history.csv",
            caption="../report/history.rst",
            category="Tables",
        ),
        markdown=report(
            layout.results / "methods.md",
            caption="../report/methods.rst",
            category="For the paper",
        ),
        latex=layout.results / "methods.tex",
        references=layout.results / "methods.bib",
        checklist=report(
            layout.results / "checklist.md",
            caption="../report/checklist.rst",
            category="For the paper",
        ),
    log:
        layout.log("methods"),
    # The way to the report goes first, then the long jobs, so that no core idles at the end.
    priority: 6
    localrule: True
    conda:
        ENVIRONMENT
    params:
        uses=uses(
            "methods.py",
            "templates/methods",
            "history",
            "methods_notes",
            "parts",
            "texts",
            "units",
            "estimates",
            "regressions",
            "question_set",
            *DESCRIBED,
        ),
        results=lambda wildcards: RESULTS,
    message:
        "Writing the methods section."
    script:
        "../scripts/methods.py"


rule report_page:
    input:
        **CODINGS,
        **staged("split", "notes", "revisions"),
        texts=TEXTS,
        answers=ANSWERS,
        usage=USAGE,
        tables=(
            [*TABLES, rules.methods.output.history, *OPEN_SCORES]
            if HAS_CODEBOOK
            else []
        ),
        question_set=QUESTION_RESULTS,
    output:
        page=report(
            layout.results / "report.html",
            caption="../report/page.rst",
            category="For the paper",
        ),
        logfiles=in_run_folders(plan.runs, "logfile.log"),
    log:
        layout.log("report_page"),
    priority: 6
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1500, 20),
        runtime=60,
    params:
        uses=uses(
            "report_page.py",
            "templates/report",
            "parts",
            "warnings",
            "question_set",
            "estimates",
            "regressions",
            "robustness",
            *DESCRIBED,
        ),
        paths=lambda wildcards: outside_paths(SETTINGS),
        results=lambda wildcards: RESULTS,
    message:
        "Writing the report."
    script:
        "../scripts/report_page.py"


TARGETS += rules.report_page.output
if HAS_CODEBOOK:
    TARGETS += [*rules.plots.output, *rules.methods.output]
