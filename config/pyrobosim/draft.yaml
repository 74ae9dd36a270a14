# Drafted by `robonix-pilot init`. Read it before you use it: the model may call all of this.
# Remove what it should not have. Each key is explained in the manual, under "Capabilities".

capabilities:
  # Describe what this tells.
  # Fields: header: Header, name: string, pose: Pose, battery_level: float64, executing_action:
  #   bool, holding_object: bool, manipulated_object: string, last_visited_location: string
  - name: read_robot_state
    description: Tell the latest message of the robot's topic robot/robot_state.
    read: {name: robot/robot_state, type: pyrobosim_msgs/msg/RobotState}
    optional: true

  # What this does is not known, so each call waits for your approval. Describe it. Then remove
  # needs_approval, or put `read_only: true` in its place if it changes nothing.
  # Goal: action: {robot: string, type: string, object: string, room: string, source_location:
  #   string, target_location: string, cost: float32, has_pose: bool, pose: Pose, path: {poses:
  #   [Pose], length: float64}}, realtime_factor: float32
  # Result: execution_result: {status: int32 (UNKNOWN=-1 SUCCESS=0 PRECONDITION_FAILURE=1
  #   PLANNING_FAILURE=2 EXECUTION_FAILURE=3 POSTCONDITION_FAILURE=4 INVALID_ACTION=5 CANCELED=6),
  #   message: string}
  - name: execute_action
    description: Call the robot's action execute_action.
    action: {name: execute_action, type: pyrobosim_msgs/action/ExecuteTaskAction}
    needs_approval: true
    optional: true

  # What this does is not known, so each call waits for your approval. Describe it. Then remove
  # needs_approval, or put `read_only: true` in its place if it changes nothing.
  # Goal: plan: {robot: string, actions: [{robot: string, type: string, object: string, room:
  #   string, source_location: string, target_location: string, cost: float32, has_pose: bool,
  #   pose: Pose, path: {poses: [Pose], length: float64}}], cost: float32}, delay: float32,
  #   realtime_factor: float32
  # Result: execution_result: {status: int32 (UNKNOWN=-1 SUCCESS=0 PRECONDITION_FAILURE=1
  #   PLANNING_FAILURE=2 EXECUTION_FAILURE=3 POSTCONDITION_FAILURE=4 INVALID_ACTION=5 CANCELED=6),
  #   message: string}, num_completed: int64, num_total: int64
  - name: execute_task_plan
    description: Call the robot's action execute_task_plan.
    action: {name: execute_task_plan, type: pyrobosim_msgs/action/ExecuteTaskPlan}
    needs_approval: true
    optional: true

  # What this does is not known, so each call waits for your approval. Describe it. Then remove
  # needs_approval, or put `read_only: true` in its place if it changes nothing.
  # Goal: target_object: string
  # Result: execution_result: {status: int32 (UNKNOWN=-1 SUCCESS=0 PRECONDITION_FAILURE=1
  #   PLANNING_FAILURE=2 EXECUTION_FAILURE=3 POSTCONDITION_FAILURE=4 INVALID_ACTION=5 CANCELED=6),
  #   message: string}, detected_objects: [{name: string, category: string, parent: string, pose:
  #   Pose}]
  - name: robot_detect_objects
    description: Call the robot's action robot/detect_objects.
    action: {name: robot/detect_objects, type: pyrobosim_msgs/action/DetectObjects}
    needs_approval: true
    optional: true

  # What this does is not known, so each call waits for your approval. Describe it. Then remove
  # needs_approval, or put `read_only: true` in its place if it changes nothing.
  # Goal: path: {poses: [Pose], length: float64}
  # Result: execution_result: {status: int32 (UNKNOWN=-1 SUCCESS=0 PRECONDITION_FAILURE=1
  #   PLANNING_FAILURE=2 EXECUTION_FAILURE=3 POSTCONDITION_FAILURE=4 INVALID_ACTION=5 CANCELED=6),
  #   message: string}
  - name: robot_follow_path
    description: Call the robot's action robot/follow_path.
    action: {name: robot/follow_path, type: pyrobosim_msgs/action/FollowPath}
    needs_approval: true
    optional: true

  # What this does is not known, so each call waits for your approval. Describe it. Then remove
  # needs_approval, or put `read_only: true` in its place if it changes nothing.
  # Goal: target_location: string, target_pose: Pose
  # Result: execution_result: {status: int32 (UNKNOWN=-1 SUCCESS=0 PRECONDITION_FAILURE=1
  #   PLANNING_FAILURE=2 EXECUTION_FAILURE=3 POSTCONDITION_FAILURE=4 INVALID_ACTION=5 CANCELED=6),
  #   message: string}, path: {poses: [Pose], length: float64}
  - name: robot_plan_path
    description: Call the robot's action robot/plan_path.
    action: {name: robot/plan_path, type: pyrobosim_msgs/action/PlanPath}
    needs_approval: true
    optional: true

  # What this does is not known, so each call waits for your approval. Describe it. Then remove
  # needs_approval, or put `read_only: true` in its place if it changes nothing.
  # Response: info: {name: string, location_categories: [string], object_categories: [string]}
  - name: request_world_info
    description: Call the robot's service request_world_info.
    service: {name: request_world_info, type: pyrobosim_msgs/srv/RequestWorldInfo}
    needs_approval: true
    optional: true

  # What this does is not known, so each call waits for your approval. Describe it. Then remove
  # needs_approval, or put `read_only: true` in its place if it changes nothing.
  # Request: robot: string
  # Response: state: {robots: [{header: Header, name: string, pose: Pose, battery_level: float64,
  #   executing_action: bool, holding_object: bool, manipulated_object: string,
  #   last_visited_location: string}], locations: [{name: string, category: string, spawns:
  #   [string], parent: string, pose: Pose, is_open: bool, is_locked: bool}], hallways: [{name:
  #   string, room_start: string, room_end: string, is_open: bool, is_locked: bool}], objects:
  #   [{name: string, category: string, parent: string, pose: Pose}]}
  - name: request_world_state
    description: Call the robot's service request_world_state.
    service: {name: request_world_state, type: pyrobosim_msgs/srv/RequestWorldState}
    needs_approval: true
    optional: true

  # What this does is not known, so each call waits for your approval. Describe it. Then remove
  # needs_approval, or put `read_only: true` in its place if it changes nothing.
  # Request: deterministic: bool, seed: int64
  # Response: success: bool
  - name: reset_world
    description: Call the robot's service reset_world.
    service: {name: reset_world, type: pyrobosim_msgs/srv/ResetWorld}
    needs_approval: true
    optional: true

  # What this does is not known, so each call waits for your approval. Describe it. Then remove
  # needs_approval, or put `read_only: true` in its place if it changes nothing.
  # Response: success: bool, message: string
  - name: robot_reset_path_planner
    description: Call the robot's service robot/reset_path_planner.
    service: {name: robot/reset_path_planner, type: std_srvs/srv/Trigger}
    needs_approval: true
    optional: true

  # What this does is not known, so each call waits for your approval. Describe it. Then remove
  # needs_approval, or put `read_only: true` in its place if it changes nothing.
  # Request: location_name: string, open: bool, lock: bool
  # Response: result: {status: int32 (UNKNOWN=-1 SUCCESS=0 PRECONDITION_FAILURE=1
  #   PLANNING_FAILURE=2 EXECUTION_FAILURE=3 POSTCONDITION_FAILURE=4 INVALID_ACTION=5 CANCELED=6),
  #   message: string}
  - name: set_location_state
    description: Call the robot's service set_location_state.
    service: {name: set_location_state, type: pyrobosim_msgs/srv/SetLocationState}
    needs_approval: true
    optional: true

# Left out: topics that `publish` can send to.
#   robot/cmd_vel: geometry_msgs/msg/Twist
