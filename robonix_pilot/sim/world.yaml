# The simulated robot's world, for the capabilities of seeing.yaml.
domain: flat.pddl
state:
  scene: get_scene
facts:
  robot_at:
    description: The robot is in the room.
    from: "[json(state.scene.message).room].filter(room, room != 'hall')"
    examples:
      - {instruction: head over to the office, arguments: {room: office}}
      - {instruction: drive into the living room, arguments: {room: living_room}}
      - {instruction: return to your charger, arguments: {room: dock}}
  thing_at:
    description: The thing is in the room.
    from: json(state.scene.message).objects.map(one, [one.name, one.room])
    examples:
      - {instruction: carry the blue box to the bedroom, arguments: {thing: blue box, room: bedroom}}
      - instruction: leave the yellow book in the living room
        arguments: {thing: yellow book, room: living_room}
      - {instruction: the ball belongs in the office, arguments: {thing: green ball, room: office}}
  holding:
    description: The robot holds the thing.
    from: json(state.scene.message).holding
    examples:
      - {instruction: grab the green ball, arguments: {thing: green ball}}
      - {instruction: lift the book, arguments: {thing: yellow book}}
  hand_empty:
    description: The robot has put down what it held.
    from: json(state.scene.message).holding == ''
    examples:
      - {instruction: set it down here}
      - {instruction: let go of what you are carrying}
actions:
  pick: {arguments: {object: $thing}}
