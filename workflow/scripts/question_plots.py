from intercoder.warm.client import run_step

run_step("intercoder.report.plots.question_set:draw_question_plots", snakemake)
