from intercoder.warm.client import run_step

run_step("intercoder.report.plots.study:draw_plots", snakemake)
