from intercoder.steps.question_steps import audit_questions

audit_questions(snakemake)
