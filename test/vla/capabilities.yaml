moving_parts:
  arm: {joint_states: joint_states}
capabilities:
  - name: fold
    description: Fold what lies on the table.
    arguments: {thing: {type: string, default: towel}}
    moves: arm
    vla: &fold
      url: URL
      observation:
        prompt: $thing
        state: {joints: [shoulder, elbow]}
        image: {image: camera/image_raw, size: 224}
      command: {name: arm_controller/commands, type: std_msgs/msg/Float64MultiArray, joints: [shoulder, elbow]}
      limits: {shoulder: {min: -1.5, max: 1.5, max_speed: 5}, elbow: {min: 0, max: 2.4, max_speed: 5}}
      rate_hz: 20
      max_s: 60
      max_age_s: 3  # these suit a loaded machine
      max_latency_s: 10
  - {name: lift, description: Lift., arguments: {thing: {type: string, default: box}}, moves: arm, vla: *fold}
  - {name: wipe, description: Wipe., arguments: {thing: {type: string, default: desk}}, moves: arm, vla: *fold}
  - name: hasty
    description: It waits for little.
    moves: arm
    vla: &plain
      <<: *fold
      observation: {state: {joints: [shoulder, elbow]}}
      max_latency_s: 1.5
      max_lag_s: 0.04
  - {name: brief, description: It has little time., moves: arm, vla: {<<: *plain, max_s: 0.5, max_lag_s: 1}}
  - {name: lost, description: It has no server., moves: arm, vla: {<<: *plain, url: NO_SERVER}}
  - name: grasp
    description: It has all kinds of observation, a gripper, and the URDF's limits.
    arguments: {thing: {type: string}, force: {type: number}}
    moves: arm
    vla:
      <<: *fold
      api_key_env: POLICY_KEY
      observation:
        prompt: {text: [grasp the, $thing]}
        state: [{joints: [shoulder, elbow], scale: [1, 2]}, $force, 7]
        tool: {tf: {frame: base, child: tool}, rotation: quaternion}
        raw: {topic: joint_states, type: sensor_msgs/msg/JointState, field: $position}
        images: {image: {image: camera/image_raw, size: [16, 12], layout: chw}}
        reset: false
      command:
        name: arm_controller/commands
        type: std_msgs/msg/Float64MultiArray
        joints: [shoulder, elbow]
        relative: true
        scale: [0.03, 0.03, 1]
        gripper: {joint: finger, switch: {at: 0.5, below: 0.04, above: 0}}
      urdf: robot_description
      limits: {shoulder: {max: 1}, finger: {min: 0, max: 0.04}}
  - name: follow
    description: It sends trajectories.
    optional: true
    moves: arm
    vla:
      <<: *plain
      command: {name: joint_trajectory, type: trajectory_msgs/msg/JointTrajectory, joints: [shoulder, elbow]}
      max_latency_s: 10
      max_lag_s: 1
  - name: pinch
    description: Its gripper takes goals.
    optional: true
    moves: arm
    vla:
      <<: *plain
      command:
        name: arm_controller/commands
        type: std_msgs/msg/Float64MultiArray
        joints: [shoulder, elbow]
        gripper:
          {joint: finger, name: grip, type: control_msgs/action/GripperCommand, max_effort: 5,
           switch: {at: 0.5, below: 0.04, above: 0}}
      urdf: robot_description
      limits: {finger: {min: 0, max: 0.04}}
      max_latency_s: 10
  - name: push
    description: It sends twists.
    moves: arm
    vla:
      <<: *plain
      command:
        name: servo
        type: geometry_msgs/msg/TwistStamped
        axes: [x, rz]
        pose: {frame: base, child: tool}
        gripper: {joint: finger, name: gripper, type: std_msgs/msg/Float64}
      limits: {x: {min: -0.2, max: 2, max_speed: 0.5}, rz: {max_speed: 1}, finger: {min: 0, max: 1}}
      max_latency_s: 10
  - {name: joints, description: The joints., read: {name: joint_states, type: sensor_msgs/msg/JointState}}
