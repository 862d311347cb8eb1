from intercoder.steps.run_files import copy_ratings

copy_ratings(snakemake.config, snakemake.log[0], snakemake.wildcards)
