from intercoder.report.page.build import write_report

write_report(snakemake.config, snakemake.log[0], snakemake.wildcards)
