include: "workflow/Snakefile"


# Snakemake takes its default target from this file only.
rule study:
    default_target: True
    input:
        rules.all.input,
    localrule: True
