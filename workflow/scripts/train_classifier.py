from intercoder.steps.classify import train_classifier

train_classifier(snakemake)
