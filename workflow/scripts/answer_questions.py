from intercoder.steps.question_steps import answer_questions

answer_questions(snakemake)
