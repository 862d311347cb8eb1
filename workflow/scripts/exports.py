from intercoder.warm.client import run_step

run_step("intercoder.exports.formats:write_exports", snakemake)
