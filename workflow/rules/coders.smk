# In: the texts' metadata, the human ratings and every run's answers. Out: exports/, the coded
# corpus as one wide table.

EXPORTS = [
    layout.results / "exports" / f"coded.{suffix}"
    for suffix in ("csv", "xlsx", "sav", "dta")
    if f"export_{suffix}" in plan.parts
]


rule exports:
    input:
        codings=CODINGS,
        answers=ANSWERS,
    output:
        tables=EXPORTS,
        variables=layout.results / "exports" / "variables.csv",
    log:
        layout.log("exports"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1000, 10),
        runtime=60,
    params:
        content=digest_of(*CODINGS),
    message:
        "Exporting the coded corpus."
    script:
        "../scripts/exports.py"


if EXPORTS:
    TARGETS += rules.exports.output
