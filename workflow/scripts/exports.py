from intercoder.steps.statistics import export_corpus

export_corpus(snakemake.config, snakemake.log[0], snakemake.wildcards)
