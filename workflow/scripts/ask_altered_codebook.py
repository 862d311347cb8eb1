from intercoder.workers import run_step

run_step("intercoder.steps.codebook_audit:ask_altered", snakemake)
