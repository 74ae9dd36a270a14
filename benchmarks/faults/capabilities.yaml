# Each side effect carries a tag, by which the robot's log is matched to the task that caused it.
moving_parts:
  base:
    odometry: odom
    actions: {navigate: [follow_path]}
capabilities:
  - name: drive
    description: Drive for about this many seconds.
    arguments: {order: {type: string, description: "TAG:SECONDS"}}
    action: {name: navigate, type: robonix_pilot/action/SimNavigate, message: {room: $order}}
    moves: base
    background: true
  - name: grip
    description: Work the gripper for about this many seconds.
    arguments: {order: {type: string, description: "TAG:SECONDS"}}
    service: {name: grip, type: robonix_pilot/srv/SimPick, message: {object: $order}}
    resources: [base, arm]
  - name: status
    description: Tell where the robot is.
    service: {name: status, type: std_srvs/srv/Trigger}
    read_only: true

  - name: gauge
    description: Tell whether it is safe to drive.
    service: {name: gauge, type: std_srvs/srv/Trigger}
    read_only: true

  - name: beep
    description: Only a trigger calls this.
    service: {name: beep, type: std_srvs/srv/Trigger}
