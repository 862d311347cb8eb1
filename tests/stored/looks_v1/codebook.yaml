questions:
- id: tone
  options:
  - neg
  - pos
