# What the pilot may do with a Nav2 robot. The names are Nav2's defaults, and follow the namespace.
# docs/capabilities.md explains each key.
places_file: places.yaml

# A call that moves the base has ended only when its inner actions are idle and the base stands.
moving_parts:
  base:
    odometry: odom
    pose: &pose {frame: map, child: base_link}
    actions:  # each action that moves the base, and the inner actions that its server starts
      follow_waypoints: [navigate_to_pose]
      follow_gps_waypoints: [navigate_to_pose]
      dock_robot: [navigate_to_pose]
      navigate_to_pose: [follow_path, spin, backup, drive_on_heading]
      navigate_through_poses: [follow_path, spin, backup, drive_on_heading]
      undock_robot: []
      assisted_teleop: []
      follow_object: []

capabilities:
  - name: go_to_place
    description: Drive to a named place.
    arguments:
      place: {type: place}
    action:
      name: navigate_to_pose
      type: nav2_msgs/action/NavigateToPose
      message: {pose: $place}
      feedback: &on_the_way {metres_left: $distance_remaining, recoveries: $number_of_recoveries}
      result: {}
    moves: base
    background: true
    timeout_s: 600
    examples:
      - {instruction: return to the start, arguments: {place: home}}

  - name: go_to_pose
    description: Drive to coordinates on the map. Use it only with coordinates that you were given.
    arguments: &coordinates
      x: {type: number, description: metres}
      y: {type: number, description: metres}
      yaw_deg: {type: number, minimum: -360, maximum: 360, default: 0, description: heading}
    action:
      name: navigate_to_pose
      type: nav2_msgs/action/NavigateToPose
      message:
        pose:
          header: {frame_id: map, stamp: now}
          pose: &at_coordinates
            position: {x: $x, y: $y}
            orientation: {yaw: $yaw_deg|radians}
      feedback: *on_the_way
      result: {}
    moves: base
    background: true
    timeout_s: 600
    examples:
      - {instruction: "drive to x 2, y -1.5", arguments: {x: 2, y: -1.5}}

  - name: visit_places
    description: Follow a round of waypoints, each a named place. One out of reach is skipped.
    arguments:
      places: {type: array, items: {type: place}, minItems: 2, maxItems: 50}
    action:
      name: follow_waypoints
      type: nav2_msgs/action/FollowWaypoints
      message: {poses: $places}
      feedback: {waypoints_done: $current_waypoint}
      result: {}
    moves: base
    optional: true
    background: true
    timeout_s: 3000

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
    moves: base
    optional: true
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
    moves: base
    optional: true
    examples:
      - {instruction: reverse by 30 cm, arguments: {distance_m: 0.3}}

  - name: drive_forward
    description: Move ahead slowly in a straight line, by a given distance.
    arguments:
      distance_m: {type: number, minimum: 0.05, maximum: 3.0}
    action:
      name: drive_on_heading
      type: nav2_msgs/action/DriveOnHeading
      message: {target: {x: $distance_m}, speed: 0.15, time_allowance: 40}
      feedback: {metres_driven: $distance_traveled}
      result: {}
    moves: base
    optional: true
    examples:
      - {instruction: advance by 50 cm, arguments: {distance_m: 0.5}}

  - name: dock
    description: Dock at the charger.
    arguments:
      # List the docks of your docking_server's parameters in an `enum`.
      dock_id: {type: string, default: home_dock}
    action:
      name: dock_robot
      type: nav2_msgs/action/DockRobot  # Humble has none; see opennav_docking_msgs
      feedback: {retries: $num_retries}
      result: {}
    moves: base
    optional: true
    background: true
    timeout_s: 600
    examples:
      - {instruction: recharge yourself}

  - name: undock
    description: Leave the charger.
    action:
      name: undock_robot
      type: nav2_msgs/action/UndockRobot
      message: {max_undocking_time: 30}
      feedback: {}
      result: {}
    moves: base
    optional: true
    examples:
      - {instruction: come off the charger}

  - name: limit_speed
    description: Limit the speed of drives to a percentage of the top speed. 100 lifts the limit.
    arguments:
      # Not in m/s: Nav2 would take a value above the top speed. And to Nav2, 0 means no limit.
      percent: {type: number, minimum: 5, maximum: 100}
    publish:
      name: speed_limit
      type: nav2_msgs/msg/SpeedLimit
      message: {header: {stamp: now}, percentage: true, speed_limit: $percent}
    optional: true
    examples:
      - {instruction: slow down to 50 percent, arguments: {percent: 50}}

  - name: clear_local_costmap
    description: Forget the obstacles close by, when the way is free but the robot is stuck.
    service:
      name: local_costmap/clear_entirely_local_costmap
      type: nav2_msgs/srv/ClearEntireCostmap
      message: {}
      result: {}
    optional: true

  - name: clear_global_costmap
    description: Forget the obstacles seen anywhere on the map, when no route is found.
    service:
      name: global_costmap/clear_entirely_global_costmap
      type: nav2_msgs/srv/ClearEntireCostmap
      message: {}
      result: {}
    optional: true

  - name: set_initial_pose
    description: >-
      Tell localisation the coordinates at which the robot already stands. This does not drive.
      Use it only with coordinates that you were given.
    arguments: *coordinates
    publish:
      name: initialpose
      type: geometry_msgs/msg/PoseWithCovarianceStamped
      message:
        header: {frame_id: map, stamp: now}
        pose:
          pose: *at_coordinates
          covariance: [  # 0.25 m and 10 degrees
            0.0625, 0, 0, 0, 0, 0,
            0, 0.0625, 0, 0, 0, 0,
            0, 0, 0, 0, 0, 0,
            0, 0, 0, 0, 0, 0,
            0, 0, 0, 0, 0, 0,
            0, 0, 0, 0, 0, 0.03]
    optional: true
    resources: [base]  # so that it waits for a drive to end

  - name: where_am_i
    description: Tell the robot's coordinates on the map in metres, its heading, and the nearest place.
    tf: *pose
    examples:
      - {instruction: report your position}

  - name: battery
    description: Tell the battery's charge.
    read:
      name: battery_state
      type: sensor_msgs/msg/BatteryState
      result: {percent: $percentage|percent, volts: $voltage}
    optional: true
    examples:
      - {instruction: "how much charge is left?"}

  - name: remember_place
    description: Give a name to the place where the robot stands, so that it can drive there later.
    remember: {tf: *pose}
    resources: [base]
    examples:
      - {instruction: remember this place as the mail room, arguments: {name: mail room}}

  - name: list_places
    description: List the named places, with their coordinates.
    places: list

  - name: rename_place
    description: Give another name to a place that was remembered.
    places: rename

  - name: forget_place
    description: Forget a place that was remembered.
    places: forget
