from intercoder.steps.open_scores import score_open_answers

score_open_answers(snakemake)
