from intercoder.report.tables import write_reliability

write_reliability(snakemake.config, snakemake.log[0], snakemake.wildcards)
