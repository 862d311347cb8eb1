from intercoder.steps.question_steps import generate_questions

generate_questions(snakemake)
