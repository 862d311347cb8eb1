from intercoder.workers import run_step

run_step("intercoder.steps.question_steps:refine_questions", snakemake)
