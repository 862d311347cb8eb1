# In: every run's answers and the human ratings. Out: the study's tables and plots.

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


rule reliability:
    input:
        codings=CODINGS,
        answers=ANSWERS,
        open_scores=OPEN_SCORES,
    output:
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
        content=digest_of(*CODINGS),
    message:
        "Computing reliability."
    script:
        "../scripts/reliability.py"


rule estimates:
    input:
        codings=CODINGS,
        inclusion=layout.inclusion,
        answers=ANSWERS,
    output:
        table=report(
            layout.results / "estimates.csv",
            caption="../report/estimates.rst",
            category="Tables",
        ),
    log:
        layout.log("estimates"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1500, 20),
        runtime=60,
    params:
        content=digest_of(*CODINGS, layout.inclusion),
    message:
        "Estimating shares of the corpus."
    script:
        "../scripts/estimates.py"


rule plots:
    input:
        tables=branch(
            evaluate("{topic} == 'estimates'"),
            then=rules.estimates.output.table,
            otherwise=rules.reliability.output.tables,
        ),
    output:
        folder=report(
            directory(layout.plots / "{topic}"),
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
    message:
        "Drawing plots."
    script:
        "../scripts/plots.py"


if "codebook" in plan.parts:
    TARGETS += [*rules.reliability.output, *rules.estimates.output]
    TARGETS += [layout.plots / "estimates"]
if "ratings" in plan.parts:
    TARGETS += [layout.plots / "reliability"]
if "ratings" in plan.parts and plan.runs:
    TARGETS += [layout.plots / "accuracy"]
