from intercoder.steps.question_steps import write_leaderboard

write_leaderboard(snakemake.config, snakemake.log[0], snakemake.wildcards)
