from intercoder.warm.client import run_step

run_step("intercoder.questions.steps:make_templates", snakemake)
