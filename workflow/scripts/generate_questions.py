from intercoder.steps.question_steps import generate_questions

generate_questions(snakemake.config, snakemake.log[0], snakemake.wildcards)
