# The example's model checks each option's description against the text, so each is a statement.
questions:
  - id: topic
    name: Topic
    description: What is the main topic of the news item?
    type: single
    options:
      - {id: economy, name: Economy, description: "The news is about jobs, trade, prices or banks."}
      - {id: education, name: Education, description: "The news is about schools, colleges or libraries."}
      - {id: environment, name: Environment, description: The news is about nature or pollution.}
      - {id: health, name: Health, description: "The news is about hospitals, doctors or disease."}
      - {id: transport, name: Transport, description: "The news is about roads, buses, trains or cycling."}

  - id: tone
    name: Tone
    description: Is the news bad, neutral or good?
    type: ordinal
    options:
      - {id: negative, name: Negative, description: The news is bad., examples: [The plan failed.]}
      - {id: neutral, name: Neutral, description: The news is neutral.}
      - {id: positive, name: Positive, description: The news is good.}

  - id: voices
    name: Quoted voices
    description: Who is quoted directly?
    type: multiple
    options:
      - {id: official, name: Official, description: "A mayor, minister, councillor or official is quoted."}
      - {id: expert, name: Expert, description: "A scientist, professor or economist is quoted."}
      - {id: resident, name: Resident, description: "A resident, parent, patient or passenger is quoted."}
