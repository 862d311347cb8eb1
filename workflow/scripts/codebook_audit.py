from intercoder.warm.client import run_step

run_step("intercoder.questions.codebook_audit:write_codebook_audit", snakemake)
