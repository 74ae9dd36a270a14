# The robot of arena.py. Each skill works only where the robot stands.
- name: go_to
  description: Drive to a room, or to a piece of furniture.
  arguments: {place: place}
  traits: {background: true, resources: [base]}
  examples: [[head over to the office, office]]
- name: find_person
  description: Find a person here, and go up to them.
  arguments: {person: text}
  examples: [[search for the tall man, tall man]]
- name: greet
  description: Meet a person here, and say hello.
  arguments: {person: text}
  examples: [[welcome Omar, Omar]]
- name: tell
  description: Say something to a person here.
  arguments: {what: text, person: text}
  examples: [[tell the weather to the nurse, the weather, nurse]]
- name: answer_question
  description: Listen to a person here, and answer their question.
  arguments: {person: text}
  examples: [[reply to what Omar asks, Omar]]
- name: follow
  description: Follow a person from here, wherever they go.
  arguments: {person: text}
  examples: [[walk behind the nurse, nurse]]
- name: guide
  description: Lead a person from here to a place.
  arguments: {person: text, to: place}
  examples: [[show Omar the way to the bedroom, Omar, bedroom]]
- name: find_object
  description: Search for an object here.
  arguments: {object: text}
  examples: [[search for my umbrella, umbrella]]
- name: pick_up
  description: Pick up an object here, and hold it.
  arguments: {object: text}
  examples: [[grab the stapler, stapler]]
- name: deliver
  description: Bring an object to a piece of furniture, to a person here, or to 'me', the speaker.
  arguments: {object: text, to: text}
  examples: [[hand me the umbrella, umbrella, me], [set the candle on the desk, candle, desk]]
- name: count
  description: Count the objects or people of some kind here.
  arguments: {what: text}
  traits: {read_only: true}
  examples: [["count the chairs", chairs]]
- name: describe_person
  description: Find out the name, pose or gesture of the person here.
  arguments: {detail: [name, pose, gesture]}
  traits: {read_only: true}
  examples: [["who is this?", name]]
- name: compare_objects
  description: Tell which object here is the biggest, the lightest or the like.
  arguments: {which: text}
  traits: {read_only: true}
  examples: [["which is the tallest vase?", tallest vase]]
- name: where_is
  description: Tell where an object was last seen, without moving.
  arguments: {object: text}
  traits: {read_only: true}
  examples: [["where did you see the stapler?", stapler]]
- name: door_state
  description: Tell whether the front door is open.
  traits: {read_only: true}
  examples: [[check the door]]
- name: battery
  description: Tell the battery's charge.
  traits: {read_only: true}
  examples: [["how much charge is left?"]]
