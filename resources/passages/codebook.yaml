questions:
  - id: claims
    name: Claims
    description: What does the writer put to the council?
    type: span
    options:
      - {id: complaint, name: Complaint, description: The writer describes a problem or something bad.}
      - {id: demand, name: Demand, description: The writer asks for something to be done.}
