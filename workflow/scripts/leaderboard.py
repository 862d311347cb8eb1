from intercoder.steps.question_steps import write_leaderboard

write_leaderboard(snakemake)
