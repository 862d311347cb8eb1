from intercoder.report.history import write_history

write_history(snakemake.config, snakemake.log[0], snakemake.wildcards)
