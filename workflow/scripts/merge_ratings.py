from intercoder.steps.merged import merge_ratings

merge_ratings(snakemake.config, snakemake.log[0], snakemake.wildcards)
