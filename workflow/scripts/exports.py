from intercoder.workers import run_step

run_step("intercoder.steps.exports:export_corpus", snakemake)
