from intercoder.steps.merge import merge_answers

merge_answers(snakemake)
