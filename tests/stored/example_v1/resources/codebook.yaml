questions:
  - id: topic
    name: Topic
    description: What is the main topic of the news item?
    type: single
    options:
      - {id: economy, name: Economy, description: "Jobs, trade, prices and banks."}
      - {id: education, name: Education, description: "Schools, colleges and libraries."}
      - {id: environment, name: Environment, description: "Nature and pollution."}
      - {id: health, name: Health, description: "Hospitals, doctors and disease."}
      - {id: transport, name: Transport, description: "Roads, buses, trains and cycling."}

  - id: tone
    name: Tone
    description: Is the news bad, neutral or good?
    type: ordinal
    options:
      - {id: negative, name: Negative, description: Stresses harm or failure., examples: [The plan failed.]}
      - {id: neutral, name: Neutral, description: "States facts, or balances good and bad."}
      - {id: positive, name: Positive, description: Stresses benefit or success.}

  - id: voices
    name: Quoted voices
    description: Who is quoted directly?
    type: multiple
    options:
      - {id: official, name: Official, description: "A mayor, minister, councillor or official is quoted."}
      - {id: expert, name: Expert, description: "A scientist, professor or economist is quoted."}
      - {id: resident, name: Resident, description: "A resident, parent, patient or passenger is quoted."}
