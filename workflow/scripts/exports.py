from intercoder.exports.formats import write_exports

write_exports(snakemake.config, snakemake.log[0], snakemake.wildcards)
