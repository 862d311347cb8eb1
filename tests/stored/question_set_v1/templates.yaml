version: '1'
templates:
- name: Motive
  category: plot
  description: Ask why someone acts.
  prototype: Why does she leave?
