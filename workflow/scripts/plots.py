from intercoder.workers import run_step

run_step("intercoder.steps.plots:draw_plots", snakemake)
