from intercoder.steps.passages import list_passages

list_passages(snakemake)
