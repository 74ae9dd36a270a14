# What the pilot may do with an arm under MoveIt and ros2_control. The names and numbers are those
# of the Panda in MoveIt's demo. `robonix-pilot init` drafts this file for your arm.
# docs/arms.md explains it.

# A call has ended only when the controller has no goal and the joints stand still.
moving_parts:
  arm:
    joint_states: joint_states
    joints: &joints
      [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5,
       panda_joint6, panda_joint7]
    actions:  # MoveIt's cancel does not always reach the controller, so the pilot cancels both
      move_action: [panda_arm_controller/follow_joint_trajectory]
      execute_trajectory: [panda_arm_controller/follow_joint_trajectory]
  gripper:
    joint_states: joint_states
    joints: [panda_finger_joint1]

capabilities:
  - name: move_arm_to
    description: Move the arm to a named pose.
    arguments:
      pose: {type: string, enum: [ready, extended]}
    action:
      name: move_action
      type: moveit_msgs/action/MoveGroup
      message:
        request:
          <<: &planning
            group_name: panda_arm
            start_state: {is_diff: true}
            allowed_planning_time: 3  # a stop is not confirmed while MoveIt still plans
            max_velocity_scaling_factor: 0.1  # MoveIt's own default
            max_acceleration_scaling_factor: 0.1
          goal_constraints:
            - joint_constraints:
                $pose:  # the SRDF's group states; move_group does not take their names
                  ready:
                    - <<: &near {tolerance_above: 0.001, tolerance_below: 0.001, weight: 1}
                      joint_name: panda_joint1
                      position: 0
                    - {<<: *near, joint_name: panda_joint2, position: -0.785}
                    - {<<: *near, joint_name: panda_joint3, position: 0}
                    - {<<: *near, joint_name: panda_joint4, position: -2.356}
                    - {<<: *near, joint_name: panda_joint5, position: 0}
                    - {<<: *near, joint_name: panda_joint6, position: 1.571}
                    - {<<: *near, joint_name: panda_joint7, position: 0.785}
                  extended:
                    - {<<: *near, joint_name: panda_joint1, position: 0}
                    - {<<: *near, joint_name: panda_joint2, position: 0}
                    - {<<: *near, joint_name: panda_joint3, position: 0}
                    - {<<: *near, joint_name: panda_joint4, position: 0}
                    - {<<: *near, joint_name: panda_joint5, position: 0}
                    - {<<: *near, joint_name: panda_joint6, position: 1.571}
                    - {<<: *near, joint_name: panda_joint7, position: 0.785}
        planning_options: &in_this_scene
          planning_scene_diff: {is_diff: true, robot_state: {is_diff: true}}
      feedback: {}
      result: {}
    moves: arm
    background: true
    timeout_s: 120
    examples:
      - {instruction: put the arm in the ready pose, arguments: {pose: ready}}

  - name: move_hand_to
    description: >-
      Move the hand to coordinates in metres from the arm's base. By default it points down.
      Use it only with coordinates that you were given.
    arguments:
      x: {type: number, minimum: -0.9, maximum: 0.9}
      y: {type: number, minimum: -0.9, maximum: 0.9}
      z: {type: number, minimum: 0.12, maximum: 1.2}  # the fingers stay above the table
      roll_deg: {type: number, minimum: -360, maximum: 360, default: 180}
      pitch_deg: {type: number, minimum: -360, maximum: 360, default: 0}
      yaw_deg: {type: number, minimum: -360, maximum: 360, default: 0}
    action:
      name: move_action
      type: moveit_msgs/action/MoveGroup
      message:
        request:
          <<: *planning
          goal_constraints:
            - position_constraints:
                - header: {frame_id: panda_link0}
                  link_name: panda_link8
                  constraint_region:
                    primitives: [{type: 2, dimensions: [0.002]}]  # a sphere, and its radius
                    primitive_poses: [{position: {x: $x, y: $y, z: $z}}]
                  weight: 1
              orientation_constraints:
                - header: {frame_id: panda_link0}
                  link_name: panda_link8
                  orientation:
                    {roll: $roll_deg|radians, pitch: $pitch_deg|radians, yaw: $yaw_deg|radians}
                  absolute_x_axis_tolerance: 0.01
                  absolute_y_axis_tolerance: 0.01
                  absolute_z_axis_tolerance: 0.01
                  weight: 1
        planning_options: *in_this_scene
      feedback: {}
      result: {}
    moves: arm
    background: true
    timeout_s: 120
    examples:
      - instruction: "move the hand to x 0.4, y -0.1, z 0.3"
        arguments: {x: 0.4, y: -0.1, z: 0.3}

  - name: move_joints
    description: Move the arm's joints straight to these radians. It avoids no collision.
    arguments:  # the limits of the URDF
      joint1: {type: number, minimum: -2.9671, maximum: 2.9671}
      joint2: {type: number, minimum: -1.8326, maximum: 1.8326}
      joint3: {type: number, minimum: -2.9671, maximum: 2.9671}
      joint4: {type: number, minimum: -3.1416, maximum: 0.0873}
      joint5: {type: number, minimum: -2.9671, maximum: 2.9671}
      joint6: {type: number, minimum: -0.0873, maximum: 3.8223}
      joint7: {type: number, minimum: -2.9671, maximum: 2.9671}
      seconds: {type: number, minimum: 3, maximum: 60, default: 5}
    action:
      name: panda_arm_controller/follow_joint_trajectory
      type: control_msgs/action/FollowJointTrajectory
      message:
        trajectory:
          joint_names: *joints
          points:
            - positions: [$joint1, $joint2, $joint3, $joint4, $joint5, $joint6, $joint7]
              time_from_start: $seconds
      feedback: {}
      result: {}
    moves: arm
    needs_approval: true

  # For parallel_gripper_controller, the only one from Kilted on, change the type to
  # ParallelGripperCommand, and each command to {name: [JOINT], position: [POSITION]}.
  - name: open_gripper
    description: Open the gripper, and let go of what it holds.
    action:
      <<: &gripper
        name: panda_hand_controller/gripper_cmd
        type: control_msgs/action/GripperCommand
        grip: &grip {joint: panda_finger_joint1, open: 0.035, closed: 0}
        feedback: {}
        result: {}
      message: {command: {position: 0.035, max_effort: 20}}
    moves: gripper
    resources: [arm]  # so that it never opens in the middle of another task's move
    examples:
      - {instruction: let go}

  - name: close_gripper
    description: Close the gripper, and tell whether it holds something.
    action: &closing
      <<: *gripper
      message: {command: {position: 0, max_effort: 20}}
    moves: gripper
    resources: [arm]

  - name: grasp
    description: Grip the thing that is between the fingers. It fails if there is none.
    action:
      <<: *closing
      grip: {<<: *grip, must_hold: true}
    moves: gripper
    resources: [arm]
    examples:
      - {instruction: take hold of it}

  - name: read_joint_states
    description: Tell the joints' positions.
    read:
      name: joint_states
      type: sensor_msgs/msg/JointState
      result: {names: $name, positions: $position}
