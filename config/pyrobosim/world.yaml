# For goals in the workshop's worlds, with the capabilities of goals.yaml.
# The simulator names a spot by its "spawn", such as desk_desktop, and the domain by its furniture.
domain: workshop.pddl
state:
  w: get_world
objects:
  furniture: state.w.furniture.map(f, f.name)
  door: state.w.doors.map(d, d.name)
facts:
  all_at:
    description: All the kind is on or in the place.
    examples:
      - {instruction: bring the soda to the dining table, arguments: {kind: soda, place: table}}
      - {instruction: the bread belongs in the fridge, arguments: {kind: bread, place: fridge}}
  closed:
    description: The spot is closed.
    from: (state.w.furniture + state.w.doors).filter(s, !s.is_open).map(s, s.name)
    examples: [{instruction: shut the bin, arguments: {spot: bin}}]
  robot_at:
    description: The robot is at the spot.
    from: >
      state.w.furniture.filter(f, state.w.robots[0].last_visited_location in f.spawns).map(f, f.name)
      + state.w.doors.map(d, d.name).filter(d, d == state.w.robots[0].last_visited_location)
    examples: [{instruction: go to the charger, arguments: {spot: charger}}]
  robot_in: >
    [state.w.robots[0].last_visited_location].map(at,
      (state.w.furniture.filter(f, at in f.spawns).map(f, f.parent)
       + state.w.doors.filter(d, d.name == at).map(d, d.room_start) + [at])[0])
  borders: >
    state.w.furniture.map(f, [f.name, f.parent])
    + state.w.doors.map(d, [d.name, d.room_start]) + state.w.doors.map(d, [d.name, d.room_end])
  has_lid: state.w.furniture.filter(f, f.category.matches('storage|trashcan')).map(f, f.name)
  thing_at: >
    state.w.objects.map(o,
      [o.name, (state.w.furniture.filter(f, o.parent in f.spawns).map(f, f.name) + [''])[0]])
  holding: state.w.robots[0].manipulated_object
  hand_empty: "!state.w.robots[0].holding_object"
  is_a: state.w.objects.map(o, [o.name, o.category])
actions:
  open: open_here
  close: close_here
never:
  - (exists (?thing - thing) (and (is_a ?thing waste) (thing_at ?thing table)))
