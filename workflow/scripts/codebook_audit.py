from intercoder.steps.codebook_audit import write_codebook_audit

write_codebook_audit(snakemake)
