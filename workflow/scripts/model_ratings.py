from intercoder.steps.run_files import write_model_ratings

write_model_ratings(snakemake.config, snakemake.log[0], snakemake.wildcards)
