from intercoder.report.methods.build import write_methods

write_methods(snakemake.config, snakemake.log[0], snakemake.wildcards)
