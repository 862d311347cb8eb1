from intercoder.warm.client import run_step

run_step("intercoder.questions.steps:audit_questions", snakemake)
