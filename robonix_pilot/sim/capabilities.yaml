# All that the pilot knows of the simulated robot, apart from its camera topic.
places_file: places.yaml
moving_parts:
  base:
    odometry: odom
    actions: {navigate: [follow_path]}
capabilities:
  - name: navigate
    description: Drive to a room, or to the dock to recharge.
    arguments:
      room: {type: string, enum: [kitchen, living_room, bedroom, office, dock]}
    action:
      name: navigate
      type: robonix_pilot/action/SimNavigate
      feedback: {in: $current_room, metres_left: $distance_remaining}
    moves: base
    background: true
    examples:
      - {instruction: head over to the office, arguments: {room: office}}
      - {instruction: drive into the living room, arguments: {room: living_room}}
      - {instruction: return to your charger, arguments: {room: dock}}

  - name: pick
    description: Pick up an object. The robot must be in the object's room, with an empty gripper.
    arguments:
      object: {type: string, enum: [red cup, blue box, green ball, yellow book]}
    service: {name: pick, type: robonix_pilot/srv/SimPick}
    resources: [base, arm]
    examples:
      - {instruction: grab the green ball, arguments: {object: green ball}}
      - {instruction: lift the book, arguments: {object: yellow book}}

  - name: place
    description: Put down the object that the robot holds, in the room where it is.
    service: {name: place, type: std_srvs/srv/Trigger}
    resources: [base, arm]
    examples:
      - {instruction: set it down here, arguments: {}}
      - {instruction: let go of what you are carrying, arguments: {}}
      - {instruction: put the box down there, arguments: {}}

  - name: get_status
    description: Tell which room the robot is in, and what it is holding.
    service: {name: get_status, type: std_srvs/srv/Trigger}
    read_only: true
    examples:
      - {instruction: report your position, arguments: {}}
      - {instruction: "where are you at the moment?", arguments: {}}
      - {instruction: "is anything in your gripper?", arguments: {}}

  - name: get_battery
    description: Tell the battery's charge, in percent.
    read:
      name: battery_state
      type: sensor_msgs/msg/BatteryState
      result: {battery_percent: $percentage|percent}
    examples:
      - {instruction: "how much charge is left?", arguments: {}}
      - {instruction: report your battery level, arguments: {}}

  - name: find_objects
    description: Tell which room each object is in, without moving.
    service: {name: find_objects, type: std_srvs/srv/Trigger}
    read_only: true
    examples:
      - {instruction: "which room has the blue box?", arguments: {}}
      - {instruction: tell me where my things are, arguments: {}}
      - {instruction: "where is the cup at the moment?", arguments: {}}
