from intercoder.steps.question_steps import answer_questions

answer_questions(snakemake.config, snakemake.log[0], snakemake.wildcards)
