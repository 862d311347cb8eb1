# From the project's root: intercoder run resources/question_set/config.yaml
#
# The scenes are invented, and a language model wrote the questions and their keys. Three of the
# twelve give their answer away on purpose. The models are small and need no key: they are for
# trying the workflow, not for research. docs/question_sets.md explains every key.
texts: resources/question_set/scenes.csv
text_column: [dialogue, visual]
results: results/question_example

question_set:
  questions: resources/question_set/questions.jsonl
  blind: {provider: local, model: google/flan-t5-base}
  judge: {provider: local, model: google/flan-t5-base}
  reliance_channels: [dialogue]
  runs:
    whole_scene: {provider: local, model: google/flan-t5-base}
    dialogue_only: {provider: local, model: google/flan-t5-base, channels: [dialogue]}

  # With a writer, degenerate questions are rewritten. Without `questions`, it writes the set too.
  # writer: {model: gpt-6-luna, max_cost: 1}
