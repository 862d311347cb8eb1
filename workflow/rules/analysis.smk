# In: every run's answers and the human ratings. Out: the study's tables, exports and plots.

RELIABILITY_TABLES = [
    "reliability",
    "alt_test",
    "alt_test_coders",
    "coder_pairs",
    "leave_one_out",
    "confusion",
    "ranking",
    "differences",
    "changed_answers",
]
EXPORTS = [
    layout.results / "exports" / f"coded.{suffix}"
    for suffix in ("csv", "xlsx", "sav", "dta")
    if f"export_{suffix}" in plan.parts
]


rule reliability:
    input:
        **CODINGS,
        answers=ANSWERS,
        open_scores=OPEN_SCORES[1:],
        **staged("rounds", "fieldwork", "revisions", "look", "marks"),
        before=[path for name, path in plan.staged.items() if name.startswith("before/")],
    output:
        rounds=layout.results / "rounds.csv",
        tables=[
            report(
                layout.results / f"{name}.csv",
                caption="../report/reliability.rst",
                category="Tables",
            )
            for name in RELIABILITY_TABLES
        ],
    log:
        layout.log("reliability"),
    priority: 5
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1500, 30),
        runtime=120,
    params:
        uses=uses("reliability.py", *STUDY, "resamples", "seed", "alt_test", "cache"),
    message:
        "Computing reliability."
    script:
        "../scripts/reliability.py"


rule estimates:
    input:
        **CODINGS,
        **staged("inclusion"),
        answers=ANSWERS,
    output:
        tables=[
            report(
                layout.results / "estimates.csv",
                caption="../report/estimates.rst",
                category="Tables",
            )
        ],
        exports=EXPORTS,
        variables=layout.results / "exports/variables.csv" if EXPORTS else [],
    log:
        layout.log("estimates"),
    priority: 5
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1500, 20),
        runtime=60,
    params:
        uses=uses("estimates.py", *STUDY, "estimates"),
    message:
        "Estimating shares of the corpus, and exporting it."
    script:
        "../scripts/estimates.py"


rule plots:
    input:
        tables=branch(
            evaluate("{topic} == 'estimates'"),
            then=rules.estimates.output.tables,
            otherwise=rules.reliability.output.tables,
        ),
    output:
        folder=report(
            directory(layout.results / "plots/{topic}"),
            patterns=["{name}.png"],
            caption="../report/plots.rst",
            category="Plots",
            subcategory="{topic}",
        ),
    log:
        layout.log("plots/{topic}"),
    wildcard_constraints:
        topic="reliability|accuracy|estimates",
    # Long jobs first, so that no core idles at the end.
    priority: 4
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        uses=uses("plots.py", "codebook"),
        runs=list(plan.runs),
        results=lambda wildcards: RESULTS,
    message:
        "Drawing plots."
    script:
        "../scripts/plots.py"


if "codebook" in plan.parts:
    TARGETS += [*rules.reliability.output, *rules.estimates.output]
    TARGETS += [layout.results / "plots/estimates"]
if "ratings" in plan.parts:
    TARGETS += [layout.results / "plots/reliability"]
if "ratings" in plan.parts and plan.runs:
    TARGETS += [layout.results / "plots/accuracy"]
