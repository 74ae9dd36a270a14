# The house's domain, for a robot that serves a person. Its places have no doors.
domain: house.pddl
state:
  house: get_house
facts:
  robot_at:
    description: The robot is at the place.
    from: state.house.robot_at
    examples: [{instruction: head over to the drawer, arguments: {place: drawer}}]
  thing_at:
    description: The thing is at the place.
    from: state.house.things.map(t, [t.name, t.at])
    examples:
      - {instruction: hand me the tea, arguments: {thing: tea, place: user}}
      - {instruction: get rid of the banana, arguments: {thing: banana, place: trash}}
      - {instruction: leave the lime soda on the table, arguments: {thing: lime soda, place: table}}
  holding:
    description: The robot holds the thing.
    from: state.house.holding
    examples: [{instruction: grab the orange, arguments: {thing: orange}}]
  hand_empty: size(state.house.holding) == 0
  closed: "[]"
  has_door: "[]"
  is_machine: "[]"
  running: "[]"
