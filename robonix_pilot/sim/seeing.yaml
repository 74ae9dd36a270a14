# The simulated robot, with its depth camera and a memory of what it has seen.
include: capabilities.yaml

capabilities:
  - name: where_am_i
    description: Tell the robot's coordinates on the map, and the nearest place.
    tf: {frame: map, child: base_link}

  - name: locate
    description: Find where something in view is on the map, and remember it.
    locate: {image: camera/image_raw, depth: camera/depth, camera_info: camera/camera_info}

  - name: recall
    description: Tell where and when things were last seen.
    recall: {}

  - name: get_scene
    description: Tell where the robot and each object is, as JSON.
    service: {name: get_scene, type: std_srvs/srv/Trigger}
    read_only: true
