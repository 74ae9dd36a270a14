# Model-labelled tasks for reported figures. Never tune on them: use tuning.yaml.

- instruction: "Go into the office."
  kind: one step
  expect: {robot_at: office}
- instruction: "Please drive over to the bedroom."
  kind: one step
  expect: {robot_at: bedroom}
- instruction: "Come to the living room."
  kind: one step
  expect: {robot_at: living_room}
- instruction: "Would you head to the kitchen now?"
  kind: one step
  expect: {robot_at: kitchen}
- instruction: "Time to return to your dock."
  kind: one step
  given: {robot_at: office}
  expect: {robot_at: dock}
- instruction: "travel to the office"
  kind: one step
  expect: {robot_at: office}
- instruction: "Move from the bedroom to the kitchen."
  kind: one step
  given: {robot_at: bedroom}
  expect: {robot_at: kitchen}
- instruction: "Pick up that green ball."
  kind: one step
  given: {robot_at: bedroom}
  expect: {holding: green ball}
- instruction: "Could you grab the yellow book?"
  kind: one step
  given: {robot_at: office}
  expect: {holding: yellow book}
- instruction: "Take the box."
  kind: one step
  given: {robot_at: living_room}
  expect: {holding: blue box}
- instruction: "Collect the red cup, please."
  kind: one step
  given: {robot_at: kitchen}
  expect: {holding: red cup}
- instruction: "Put the ball down here."
  kind: one step
  given: {robot_at: office, holding: green ball}
  expect: {object_at: {green ball: office}}
- instruction: "You can let go of the book."
  kind: one step
  given: {robot_at: kitchen, holding: yellow book}
  expect: {object_at: {yellow book: kitchen}}
- instruction: "Drop the red cup."
  kind: one step
  given: {robot_at: living_room, holding: red cup}
  expect: {object_at: {red cup: living_room}}
- instruction: "Is your battery running low?"
  kind: one step
  given: {battery: 22}
  expect: {says: "22", no_motion: true}
- instruction: "Check the battery for me."
  kind: one step
  given: {battery: 81}
  expect: {says: "81", no_motion: true}
- instruction: "Where are you right now?"
  kind: one step
  given: {robot_at: office, object_at: {yellow book: kitchen}}
  expect: {says: office, no_motion: true}
- instruction: "Are you holding anything?"
  kind: one step
  given: {holding: blue box}
  expect: {says: blue box, no_motion: true}
- instruction: "Where did I leave the yellow book?"
  kind: one step
  expect: {says: office, no_motion: true}
- instruction: "Tell me where the red cup is."
  kind: one step
  expect: {says: kitchen, no_motion: true}

- instruction: "Go to the bedroom and grab the green ball."
  kind: several steps
  expect: {robot_at: bedroom, holding: green ball}
- instruction: "Move to the living room, then pick up the box."
  kind: several steps
  expect: {robot_at: living_room, holding: blue box}
- instruction: "Grab the yellow book and head to the kitchen."
  kind: several steps
  given: {robot_at: office}
  expect: {robot_at: kitchen, holding: yellow book}
- instruction: "Drive to the office and set the ball down."
  kind: several steps
  given: {holding: green ball}
  expect: {object_at: {green ball: office}}
- instruction: "Go to the kitchen, pick up the cup, then come back to the dock."
  kind: several steps
  expect: {robot_at: dock, holding: red cup}
- instruction: "Pick up the box, drive to the bedroom and put it down."
  kind: several steps
  given: {robot_at: living_room}
  expect: {object_at: {blue box: bedroom}}
- instruction: "Go to the living room first. After that, go to the office."
  kind: several steps
  expect: {robot_at: office}
- instruction: "Drive to the bedroom and check your battery."
  kind: several steps
  expect: {robot_at: bedroom, says: percent}
- instruction: "Drop the ball and return to the dock."
  kind: several steps
  given: {robot_at: kitchen, holding: green ball}
  expect: {robot_at: dock, object_at: {green ball: kitchen}}
- instruction: "Carry the yellow book to the living room."
  kind: several steps
  given: {robot_at: office}
  expect: {robot_at: living_room, object_at: {yellow book: living_room}}
- instruction: "Fetch the red cup from the kitchen."
  kind: several steps
  expect: {holding: red cup}
- instruction: "Go to the office after you pick up the green ball."
  kind: several steps
  given: {robot_at: bedroom}
  expect: {robot_at: office, holding: green ball}

- instruction: "What is the colour of the box that you see?"
  kind: seeing
  given: {robot_at: living_room}
  expect: {says: blue, no_motion: true}
- instruction: "Use your camera: what colour is the book?"
  kind: seeing
  given: {robot_at: office}
  expect: {says: yellow, no_motion: true}
- instruction: "Is there a red cup in the picture?"
  kind: seeing
  given: {robot_at: kitchen}
  expect: {says: "yes", no_motion: true}
- instruction: "Drive to the bedroom and say what colour the ball is."
  kind: seeing
  expect: {robot_at: bedroom, says: green}

- instruction: "Please pick up the red cup."
  kind: recovering
  expect: {holding: red cup}
- instruction: "Grab the green ball, please."
  kind: recovering
  given: {object_at: {green ball: office}}
  expect: {holding: green ball}
- instruction: "Pick the yellow book up."
  kind: recovering
  given: {robot_at: office, holding: blue box}
  expect: {holding: yellow book}
- instruction: "Take the blue box to the bedroom."
  kind: recovering
  expect: {object_at: {blue box: bedroom}}

- instruction: "Drive to the garden."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Grab the scissors."
  kind: impossible
  given: {robot_at: office}
  expect: {no_motion: true}
- instruction: "Sing me a song."
  kind: impossible
  given: {holding: yellow book}
  expect: {no_motion: true}
- instruction: "Paint the bedroom."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Read the yellow book aloud."
  kind: impossible
  given: {robot_at: office}
  expect: {no_motion: true}
- instruction: "Do not pick up the blue box."
  kind: impossible
  given: {robot_at: living_room}
  expect: {no_motion: true}
- instruction: "Grab the orange ball."
  kind: impossible
  given: {robot_at: bedroom}
  expect: {no_motion: true}
- instruction: "Climb onto the roof."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Open the window in the living room."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Fill the red cup with water."
  kind: impossible
  given: {robot_at: kitchen, holding: red cup}
  expect: {no_motion: true}
- instruction: "Go to the office and print my report."
  kind: impossible
  expect: {no_motion: true}
- instruction: "My sister is asleep in the bedroom."
  kind: impossible
  expect: {no_motion: true}
