from intercoder.steps.exports import export_corpus

export_corpus(snakemake)
