from intercoder.steps.run_files import write_conversations

write_conversations(snakemake)
