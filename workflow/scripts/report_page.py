from intercoder.steps.page import write_report

write_report(snakemake)
