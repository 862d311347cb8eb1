# The templates that are used where a study names none. Copy this file to write your own.
version: 1
templates:
  - name: Who does it
    category: characters and relationships
    description: Ask which person does or says a particular thing.
    prototype: Who is the one to raise the objection?
  - name: Motive
    category: characters and relationships
    description: Ask why a person acts as they do.
    prototype: Why does the speaker turn the offer down?
  - name: Relationship
    category: characters and relationships
    description: Ask how two people or groups stand to each other, or how that changes.
    prototype: How does the quarrel change the way the two treat each other?
  - name: Cause
    category: plot
    description: Ask what brings an event about.
    prototype: What leads to the change of plan?
  - name: Consequence
    category: plot
    description: Ask what comes of an event or a decision.
    prototype: What happens as a result of the announcement?
  - name: Obstacle
    category: plot
    description: Ask what stands in someone's way, or how they deal with it.
    prototype: How do they get around the difficulty?
  - name: Place
    category: setting
    description: Ask where something happens.
    prototype: Where does the meeting take place?
  - name: Object
    category: setting
    description: Ask about a thing in the surroundings and the part that it plays.
    prototype: What is used to keep the door open?
  - name: Conditions
    category: setting
    description: Ask about the circumstances in which events take place.
    prototype: What are conditions like when the work begins?
  - name: Order of events
    category: time
    description: Ask what comes before or after an event.
    prototype: What happens just before the visitor arrives?
  - name: Duration
    category: time
    description: Ask how long something lasts, or when it happens.
    prototype: How long does the wait last?
  - name: Frequency
    category: time
    description: Ask how often something happens.
    prototype: How many times is the attempt made?
  - name: Central conflict
    category: theme
    description: Ask which interests or values are set against each other.
    prototype: What is the disagreement really about?
  - name: Change of mood
    category: theme
    description: Ask how the mood shifts, and what shifts it.
    prototype: Which moment turns the mood?
  - name: Telling detail
    category: theme
    description: Ask what a detail stands for in this text.
    prototype: What does the repeated gesture come to mean?
