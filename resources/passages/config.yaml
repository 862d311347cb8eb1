# Paths are relative to the folder that you run in.
texts: resources/passages/texts.csv
codebook: resources/passages/codebook.yaml
ratings: resources/passages/ratings
# A model made the example's ratings, and the report says so.
model_coders: [model_labelled_1, model_labelled_2, model_labelled_3]

runs:
  # A small model that needs no key. It is for trying the pipeline, not for research.
  # It marks whole sentences. A hosted model quotes passages of any length.
  embedded:
    provider: local
    model: google/flan-t5-base

  # hosted:
  #   model: gpt-6-luna        # reads the key from OPENAI_API_KEY
  #   max_cost: 5              # US dollars
