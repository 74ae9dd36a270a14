include: draft.yaml
capabilities:
  - name: navigate
    description: Drive to a room, a piece of furniture or a door (hall_A_B). The charger fills the battery.
    arguments: {target: {type: string}}
    action:
      <<: &task {name: execute_action, type: pyrobosim_msgs/action/ExecuteTaskAction, result: {}}
      message: {action: {robot: robot, type: navigate, target_location: $target}, realtime_factor: 5}
    resources: [base]
  - name: pick
    description: Pick up an object from the open furniture at which the robot stands.
    arguments: {thing: {type: string}}
    action: {<<: *task, message: {action: {robot: robot, type: pick, object: $thing}}}
    resources: [base]
  - name: place
    description: Put the held object on or in the open furniture at which the robot stands.
    action: {<<: *task, message: {action: {robot: robot, type: place}}}
    resources: [base]
  - name: open_here
    description: Open the door or furniture at which the robot stands. The hand must be empty.
    action: {<<: *task, message: {action: {robot: robot, type: open}}}
    resources: [base]
  - name: close_here
    description: Close the door or furniture at which the robot stands. The hand must be empty.
    action: {<<: *task, message: {action: {robot: robot, type: close}}}
    resources: [base]
  - name: things
    description: List the objects, and in the same order where each of them is.
    service:
      name: request_world_state
      type: pyrobosim_msgs/srv/RequestWorldState
      message: {robot: robot}
      result: {names: $state.objects.*.name, places: $state.objects.*.parent}
    read_only: true
