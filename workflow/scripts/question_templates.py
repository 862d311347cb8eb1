from intercoder.steps.question_steps import make_templates

make_templates(snakemake)
