from intercoder.warm.client import run_step

run_step("intercoder.questions.codebook_audit:ask_altered", snakemake)
