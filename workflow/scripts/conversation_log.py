from intercoder.workers import run_step

run_step("intercoder.steps.run_files:write_conversations", snakemake)
