from intercoder.steps.question_steps import refine_questions

refine_questions(snakemake)
