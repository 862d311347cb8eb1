from intercoder.report.plots.question_set import draw_question_plots

draw_question_plots(snakemake.config, snakemake.log[0], snakemake.wildcards)
