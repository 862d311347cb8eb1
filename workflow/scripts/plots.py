from intercoder.report.plots.study import draw_plots

draw_plots(snakemake.config, snakemake.log[0], snakemake.wildcards)
