from intercoder.workers import run_step

run_step("intercoder.steps.codebook_audit:write_codebook_audit", snakemake)
