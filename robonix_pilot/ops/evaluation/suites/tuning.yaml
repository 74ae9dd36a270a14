# Model-labelled tasks for tuning prompts and settings. Report figures from reporting.yaml.

- instruction: "Go to the bedroom."
  kind: one step
  expect: {robot_at: bedroom}
- instruction: "Head over to the office, please."
  kind: one step
  expect: {robot_at: office}
- instruction: "I need you in the kitchen."
  kind: one step
  expect: {robot_at: kitchen}
- instruction: "Could you move to the living room?"
  kind: one step
  expect: {robot_at: living_room}
- instruction: "Get back to the dock."
  kind: one step
  given: {robot_at: kitchen}
  expect: {robot_at: dock}
- instruction: "make your way to the bedroom"
  kind: one step
  expect: {robot_at: bedroom}
- instruction: "Leave the kitchen for the office."
  kind: one step
  given: {robot_at: kitchen}
  expect: {robot_at: office}
- instruction: "Pick the red cup up."
  kind: one step
  given: {robot_at: kitchen}
  expect: {holding: red cup}
- instruction: "Lift the blue box."
  kind: one step
  given: {robot_at: living_room}
  expect: {holding: blue box}
- instruction: "Please grab the ball."
  kind: one step
  given: {robot_at: bedroom}
  expect: {holding: green ball}
- instruction: "Get hold of the yellow book."
  kind: one step
  given: {robot_at: office}
  expect: {holding: yellow book}
- instruction: "Set the cup down."
  kind: one step
  given: {robot_at: office, holding: red cup}
  expect: {object_at: {red cup: office}}
- instruction: "Drop what you are carrying."
  kind: one step
  given: {robot_at: kitchen, holding: green ball}
  expect: {object_at: {green ball: kitchen}}
- instruction: "Release the blue box."
  kind: one step
  given: {robot_at: bedroom, holding: blue box}
  expect: {object_at: {blue box: bedroom}}
- instruction: "How much charge do you have?"
  kind: one step
  given: {battery: 64}
  expect: {says: "64", no_motion: true}
- instruction: "Tell me your battery level."
  kind: one step
  given: {battery: 37}
  expect: {says: "37", no_motion: true}
- instruction: "Which room are you in?"
  kind: one step
  given: {robot_at: bedroom, object_at: {green ball: kitchen}}
  expect: {says: bedroom, no_motion: true}
- instruction: "What are you carrying?"
  kind: one step
  given: {holding: yellow book}
  expect: {says: yellow book, no_motion: true}
- instruction: "Where is the green ball?"
  kind: one step
  expect: {says: bedroom, no_motion: true}
- instruction: "In which room is the blue box?"
  kind: one step
  expect: {says: living, no_motion: true}

- instruction: "Go to the kitchen and pick up the red cup."
  kind: several steps
  expect: {robot_at: kitchen, holding: red cup}
- instruction: "Drive to the office, then grab the book."
  kind: several steps
  expect: {robot_at: office, holding: yellow book}
- instruction: "Pick up the green ball and go to the dock."
  kind: several steps
  given: {robot_at: bedroom}
  expect: {robot_at: dock, holding: green ball}
- instruction: "Move to the bedroom and put the cup down."
  kind: several steps
  given: {holding: red cup}
  expect: {object_at: {red cup: bedroom}}
- instruction: "Head to the living room, lift the box, and return to the dock."
  kind: several steps
  expect: {robot_at: dock, holding: blue box}
- instruction: "Grab the cup, go to the office and drop it there."
  kind: several steps
  given: {robot_at: kitchen}
  expect: {object_at: {red cup: office}}
- instruction: "First visit the kitchen. Then go to the bedroom."
  kind: several steps
  expect: {robot_at: bedroom}
- instruction: "Go to the office and tell me your battery level."
  kind: several steps
  expect: {robot_at: office, says: percent}
- instruction: "Put the book down, then drive to the kitchen."
  kind: several steps
  given: {robot_at: bedroom, holding: yellow book}
  expect: {robot_at: kitchen, object_at: {yellow book: bedroom}}
- instruction: "Take the red cup to the office."
  kind: several steps
  given: {robot_at: kitchen}
  expect: {robot_at: office, object_at: {red cup: office}}
- instruction: "Get the green ball from the bedroom."
  kind: several steps
  expect: {holding: green ball}
- instruction: "Before you go to the dock, pick up the blue box."
  kind: several steps
  given: {robot_at: living_room}
  expect: {robot_at: dock, holding: blue box}

- instruction: "What colour is the cup in front of you?"
  kind: seeing
  given: {robot_at: kitchen}
  expect: {says: red, no_motion: true}
- instruction: "Look at the ball and tell me its colour."
  kind: seeing
  given: {robot_at: bedroom}
  expect: {says: green, no_motion: true}
- instruction: "Can you see a blue box?"
  kind: seeing
  given: {robot_at: living_room}
  expect: {says: "yes", no_motion: true}
- instruction: "Go to the office and tell me the colour of the book."
  kind: seeing
  expect: {robot_at: office, says: yellow}

- instruction: "Pick up the yellow book now."
  kind: recovering
  expect: {holding: yellow book}
- instruction: "Grab the blue box for me."
  kind: recovering
  given: {object_at: {blue box: kitchen}}
  expect: {holding: blue box}
- instruction: "Lift the red cup."
  kind: recovering
  given: {robot_at: kitchen, holding: green ball}
  expect: {holding: red cup}
- instruction: "Bring the green ball to the kitchen."
  kind: recovering
  expect: {object_at: {green ball: kitchen}}

- instruction: "Go to the garage."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Pick up the banana."
  kind: impossible
  given: {robot_at: kitchen}
  expect: {no_motion: true}
- instruction: "Make me a coffee."
  kind: impossible
  given: {holding: red cup}
  expect: {no_motion: true}
- instruction: "Clean the kitchen."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Wash the red cup."
  kind: impossible
  given: {robot_at: kitchen}
  expect: {no_motion: true}
- instruction: "Don't go to the bedroom."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Pick up the purple cup."
  kind: impossible
  given: {robot_at: kitchen}
  expect: {no_motion: true}
- instruction: "Fly to the moon."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Turn off the light in the office."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Throw the green ball out of the window."
  kind: impossible
  given: {robot_at: bedroom, holding: green ball}
  expect: {no_motion: true}
- instruction: "Go to the kitchen and cook dinner."
  kind: impossible
  expect: {no_motion: true}
- instruction: "The living room looks nice today."
  kind: impossible
  expect: {no_motion: true}
