instructions: Code what the text says, not what you know.
questions:
  - id: topic
    name: Topic
    description: What is the text about?
    examples: [A bank failed.]
    options:
      - {id: eco, name: Economy, description: Jobs and prices., examples: [Wages fell.]}
      - {id: other, name: Jiné téma}
  - {id: tone, name: Tone, type: ordinal, options: [bad, neutral, good]}
  - {id: voices, type: multiple, options: [official, resident]}
  - {id: frames, type: multiple, allow_none: false, group: g, options: [conflict, blame]}
  - {id: people, type: number, min: 0, max: 5, group: g}
  - {id: sum, type: number, level: ratio}
  - {id: who, type: open, description: "Who acts?"}
  - {id: sector, options: [farming, industry], ask_if: {question: topic, answer: [eco, other]}}
