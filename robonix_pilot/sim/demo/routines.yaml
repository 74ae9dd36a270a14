# The routines of `demo --web`: one with a list, one with a question, and one with a trigger.
routines:
  - name: patrol
    description: Visit these rooms, one after another.
    arguments:
      rooms:
        type: array
        minItems: 1
        items: {type: string, enum: [kitchen, living_room, bedroom, office]}
    program: |
      for room in rooms:
          navigate(room=room)
  - name: ask_where
    description: Ask which room to go to, and drive there.
    program: navigate(room=ask_user(question="Which room?"))
  - name: battery_check
    description: Read the battery's charge, every ten minutes.
    every_s: 600
    program: get_battery()
