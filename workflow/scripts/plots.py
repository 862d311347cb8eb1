from intercoder.steps.plots import draw_plots

draw_plots(snakemake)
