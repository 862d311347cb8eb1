from intercoder.steps.codebook_audit import ask_altered

ask_altered(snakemake)
