from intercoder.report.merged import merge_ratings

merge_ratings(snakemake.config, snakemake.log[0], snakemake.wildcards)
