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
