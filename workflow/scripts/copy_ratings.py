from intercoder.steps.run_files import copy_ratings

copy_ratings(snakemake)
