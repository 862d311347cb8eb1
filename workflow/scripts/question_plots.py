from intercoder.steps.plots import draw_question_plots

draw_question_plots(snakemake)
