# In: every run's answers and the human ratings. Out: the study's tables and exports.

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
    *(["calibration", "confidence"] if WITH_PROBABILITIES else []),
]
ESTIMATE_TABLES = [
    "estimates",
    "group_differences",
    "trends",
    "trend_slopes",
    "document_estimates",
    "regressions",
    "model_errors",
    "coder_errors",
]


CORPUS = {
    **CODINGS,
    **staged("further_ratings", "further_gold", "strata"),
    "answers": ANSWERS,
}
EXPORTS = exports("coded")
DOCUMENT_EXPORTS = exports("documents") if "units" in plan.staged else []


rule reliability:
    input:
        **CODINGS,
        **staged("rounds", "fieldwork", "revisions", "look", "marks", "past"),
        answers=ANSWERS,
        open_scores=OPEN_SCORES[1:],
        before=[
            path for name, path in plan.staged.items() if name.startswith("before/")
        ],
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
    priority: 6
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
        **CORPUS,
    output:
        tables=[
            report(
                layout.results / f"{name}.csv",
                caption="../report/estimates.rst",
                category="Tables",
            )
            for name in ESTIMATE_TABLES
        ],
        journal_tables=[
            layout.results / f"regression_table.{suffix}"
            for suffix in ("html", "tex", "docx")
            if "regressions" in plan.parts
        ],
    log:
        layout.log("estimates"),
    priority: 6
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1500, 20),
        runtime=60,
    params:
        uses=uses("estimates.py", *STUDY, "estimates", "regressions", "seed"),
    message:
        "Estimating shares and regressions."
    script:
        "../scripts/estimates.py"


rule exports:
    input:
        **CORPUS,
    output:
        units=EXPORTS,
        variables=layout.results / "exports" / "variables.csv",
        coder_answers=layout.results / "exports" / "coder_answers.csv",
        documents=DOCUMENT_EXPORTS,
        document_variables=beside(DOCUMENT_EXPORTS, "document_variables.csv"),
    log:
        layout.log("exports"),
    priority: 6
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1500, 20),
        runtime=60,
    params:
        uses=uses("exports.py", *STUDY),
    message:
        "Exporting the corpus."
    script:
        "../scripts/exports.py"


if EXPORTS:
    TARGETS += rules.exports.output
if "codebook" in plan.parts:
    TARGETS += [*rules.reliability.output, *rules.estimates.output]
