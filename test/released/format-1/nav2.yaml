# What the pilot may do with a Nav2 robot. The names are Nav2's defaults, and follow the namespace.
# docs/capabilities.md explains each key.
places_file: places.yaml

capabilities:
  - name: go_to_place
    description: Drive to a named place.
    arguments:
      place: {type: place}
    action:
      name: navigate_to_pose
      type: nav2_msgs/action/NavigateToPose
      message:
        pose:
          header: {frame_id: $place.frame, stamp: now}
          pose:
            position: {x: $place.x, y: $place.y}
            orientation: {yaw: $place.yaw}
      feedback: &on_the_way {metres_left: $distance_remaining, recoveries: $number_of_recoveries}
      result: {}
    background: true
    resources: [base]
    timeout_s: 600
    examples:
      - {instruction: return to the start, arguments: {place: home}}

  - name: go_to_pose
    description: Drive to coordinates on the map. Use it only with coordinates that you were given.
    arguments:
      x: {type: number, description: metres}
      y: {type: number, description: metres}
      yaw_deg: {type: number, minimum: -360, maximum: 360, default: 0, description: final heading}
    action:
      name: navigate_to_pose
      type: nav2_msgs/action/NavigateToPose
      message:
        pose:
          header: {frame_id: map, stamp: now}
          pose:
            position: {x: $x, y: $y}
            orientation: {yaw: $yaw_deg|radians}
      feedback: *on_the_way
      result: {}
    background: true
    resources: [base]
    timeout_s: 600
    examples:
      - {instruction: "drive to x 2, y -1.5", arguments: {x: 2, y: -1.5}}

  - name: spin
    description: Turn on the spot.
    arguments:
      angle_deg: {type: number, minimum: -360, maximum: 360, description: positive is to the left}
    action:
      name: spin
      type: nav2_msgs/action/Spin
      message: {target_yaw: $angle_deg|radians, time_allowance: 30}
      feedback: {degrees_turned: $angular_distance_traveled|degrees}
      result: {}
    resources: [base]
    examples:
      - {instruction: turn right, arguments: {angle_deg: -90}}
      - {instruction: turn around, arguments: {angle_deg: 180}}

  - name: back_up
    description: Reverse slowly in a straight line.
    arguments:
      distance_m: {type: number, minimum: 0.05, maximum: 1.0}
    action:
      name: backup
      type: nav2_msgs/action/BackUp
      message: {target: {x: $distance_m|negate}, speed: 0.1, time_allowance: 30}
      feedback: {metres_reversed: $distance_traveled}
      result: {}
    resources: [base]
    examples:
      - {instruction: reverse by 30 cm, arguments: {distance_m: 0.3}}

  - name: where_am_i
    description: Tell the robot's coordinates on the map in metres, and its heading.
    read:
      name: amcl_pose  # with slam_toolbox: pose
      type: geometry_msgs/msg/PoseWithCovarianceStamped
      result:
        x: $pose.pose.position.x
        y: $pose.pose.position.y
        yaw_deg: $pose.pose.orientation|yaw|degrees
    examples:
      - {instruction: report your position}

  - name: battery
    description: Tell the battery's charge.
    read:
      name: battery_state
      type: sensor_msgs/msg/BatteryState
      result: {percent: $percentage|percent, volts: $voltage}
    examples:
      - {instruction: "how much charge is left?"}

  - name: remember_place
    description: Give a name to the place where the robot stands, so that it can drive there later.
    remember:
      name: amcl_pose  # with slam_toolbox: pose
      type: geometry_msgs/msg/PoseWithCovarianceStamped
    resources: [base]  # so that it waits for a drive to end
    examples:
      - {instruction: remember this place as the mail room, arguments: {name: mail room}}
