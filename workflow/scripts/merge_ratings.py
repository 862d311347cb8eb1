from intercoder.steps.merged import merge_ratings

merge_ratings(snakemake)
