places_file: places.yaml
capabilities:
  - name: navigate
    description: Drive to a room.
    arguments:
      room: {type: string, enum: [kitchen, dock]}
    action:
      name: navigate
      type: robonix_pilot/action/SimNavigate
      feedback: {metres_left: $distance_remaining}
    background: true
    resources: [base]
    timeout_s: 60
    examples:
      - {instruction: return to your charger, arguments: {room: dock}}
  - name: pick
    description: Pick up an object.
    service: {name: pick, type: robonix_pilot/srv/SimPick}
    needs_approval: true
  - name: battery
    description: Tell the battery's charge.
    read:
      name: battery_state
      type: sensor_msgs/msg/BatteryState
      result: {percent: $percentage|percent}
  - name: creep
    description: Drive straight for a moment.
    arguments:
      speed: {type: number, minimum: -0.2, maximum: 0.2}
    publish:
      name: cmd_vel
      type: geometry_msgs/msg/Twist
      message: {linear: {x: $speed}}
      duration_s: 1
  - name: remember_place
    description: Name the place where the robot stands.
    remember: {name: amcl_pose, type: geometry_msgs/msg/PoseWithCovarianceStamped}
