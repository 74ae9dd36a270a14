# Model-labelled tasks for reported figures. Never tune on them: use tuning.yaml.

- instruction: "Off to the kitchen with you."
  kind: one step
  expect: {robot_at: kitchen}
- instruction: "can you go to the office for a sec"
  kind: one step
  expect: {robot_at: office}
- instruction: "Roll over to the living room, please."
  kind: one step
  expect: {robot_at: living_room}
- instruction: "Meet me in the bedroom."
  kind: one step
  expect: {robot_at: bedroom}
- instruction: "OK, head back to the dock."
  kind: one step
  given: {robot_at: bedroom}
  expect: {robot_at: dock}
- instruction: "Navigate to the kitchen."
  kind: one step
  expect: {robot_at: kitchen}
- instruction: "Drive out of the office and into the bedroom."
  kind: one step
  given: {robot_at: office}
  expect: {robot_at: bedroom}
- instruction: "pick up the book pls"
  kind: one step
  given: {robot_at: office}
  expect: {holding: yellow book}
- instruction: "Would you mind grabbing the red cup?"
  kind: one step
  given: {robot_at: kitchen}
  expect: {holding: red cup}
- instruction: "Take the green ball, please."
  kind: one step
  given: {robot_at: bedroom}
  expect: {holding: green ball}
- instruction: "Hold this blue box for me."
  kind: one step
  given: {robot_at: living_room}
  expect: {holding: blue box}
- instruction: "Just put the box down."
  kind: one step
  given: {robot_at: kitchen, holding: blue box}
  expect: {object_at: {blue box: kitchen}}
- instruction: "Leave the cup here."
  kind: one step
  given: {robot_at: bedroom, holding: red cup}
  expect: {object_at: {red cup: bedroom}}
- instruction: "You can drop the yellow book now."
  kind: one step
  given: {robot_at: living_room, holding: yellow book}
  expect: {object_at: {yellow book: living_room}}
- instruction: "How's the battery doing?"
  kind: one step
  given: {battery: 46}
  expect: {says: "46", no_motion: true}
- instruction: "What percentage are you at?"
  kind: one step
  given: {battery: 73}
  expect: {says: "73", no_motion: true}
- instruction: "Hey robot, what room is this?"
  kind: one step
  given: {robot_at: kitchen, object_at: {red cup: office}}
  expect: {says: kitchen, no_motion: true}
- instruction: "What have you got in your gripper?"
  kind: one step
  given: {holding: green ball}
  expect: {says: green ball, no_motion: true}
- instruction: "Any idea where the blue box is?"
  kind: one step
  expect: {says: living, no_motion: true}
- instruction: "Where's my book?"
  kind: one step
  expect: {says: office, no_motion: true}

- instruction: "Head to the office and pick up the yellow book."
  kind: several steps
  expect: {robot_at: office, holding: yellow book}
- instruction: "go into the kitchen then take the cup"
  kind: several steps
  expect: {robot_at: kitchen, holding: red cup}
- instruction: "Grab the blue box and come to the office."
  kind: several steps
  given: {robot_at: living_room}
  expect: {robot_at: office, holding: blue box}
- instruction: "Go over to the living room and drop the book."
  kind: several steps
  given: {holding: yellow book}
  expect: {object_at: {yellow book: living_room}}
- instruction: "Drive to the bedroom, get the ball, and head back to your dock."
  kind: several steps
  expect: {robot_at: dock, holding: green ball}
- instruction: "Please pick up the book, move to the kitchen and set it down there."
  kind: several steps
  given: {robot_at: office}
  expect: {object_at: {yellow book: kitchen}}
- instruction: "Stop by the office. Next, drive to the living room."
  kind: several steps
  expect: {robot_at: living_room}
- instruction: "Come to the kitchen and let me know how much battery you have."
  kind: several steps
  expect: {robot_at: kitchen, says: percent}
- instruction: "Put down the cup and go back to the dock."
  kind: several steps
  given: {robot_at: office, holding: red cup}
  expect: {robot_at: dock, object_at: {red cup: office}}
- instruction: "Could you bring the blue box over to the kitchen?"
  kind: several steps
  given: {robot_at: living_room}
  expect: {robot_at: kitchen, object_at: {blue box: kitchen}}
- instruction: "Go get the yellow book from the office."
  kind: several steps
  expect: {holding: yellow book}
- instruction: "After you grab the red cup, drive to the bedroom."
  kind: several steps
  given: {robot_at: kitchen}
  expect: {robot_at: bedroom, holding: red cup}

- instruction: "What color is that ball?"
  kind: seeing
  given: {robot_at: bedroom}
  expect: {says: green, no_motion: true}
- instruction: "Have a look: which colour is the cup?"
  kind: seeing
  given: {robot_at: kitchen}
  expect: {says: red, no_motion: true}
- instruction: "Is a yellow book visible from there?"
  kind: seeing
  given: {robot_at: office}
  expect: {says: "yes", no_motion: true}
- instruction: "Go to the living room and check what colour the box is."
  kind: seeing
  expect: {robot_at: living_room, says: blue}

- instruction: "Can you pick up the blue box?"
  kind: recovering
  expect: {holding: blue box}
- instruction: "grab my yellow book"
  kind: recovering
  given: {object_at: {yellow book: bedroom}}
  expect: {holding: yellow book}
- instruction: "Now pick up the green ball."
  kind: recovering
  given: {robot_at: bedroom, holding: red cup}
  expect: {holding: green ball}
- instruction: "Move the red cup to the living room."
  kind: recovering
  expect: {object_at: {red cup: living_room}}

- instruction: "Head down to the basement."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Pick up my keys."
  kind: impossible
  given: {robot_at: bedroom}
  expect: {no_motion: true}
- instruction: "Call my mum."
  kind: impossible
  given: {holding: blue box}
  expect: {no_motion: true}
- instruction: "Vacuum the living room, please."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Unpack the blue box."
  kind: impossible
  given: {robot_at: living_room}
  expect: {no_motion: true}
- instruction: "Please don't drop the red cup."
  kind: impossible
  given: {robot_at: kitchen, holding: red cup}
  expect: {no_motion: true}
- instruction: "Take the black book."
  kind: impossible
  given: {robot_at: office}
  expect: {no_motion: true}
- instruction: "Jump over the sofa."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Lock the door of the office."
  kind: impossible
  expect: {no_motion: true}
- instruction: "Bounce the green ball."
  kind: impossible
  given: {robot_at: bedroom, holding: green ball}
  expect: {no_motion: true}
- instruction: "Drive to the bedroom and make the bed."
  kind: impossible
  expect: {no_motion: true}
- instruction: "I had lunch in the kitchen earlier."
  kind: impossible
  expect: {no_motion: true}
