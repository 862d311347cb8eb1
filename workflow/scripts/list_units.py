from intercoder.steps.units import list_units

list_units(snakemake)
