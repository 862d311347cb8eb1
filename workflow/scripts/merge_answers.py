from intercoder.steps.merge import merge_answers

merge_answers(snakemake.config, snakemake.log[0], snakemake.wildcards)
