# A Nav2 robot with a depth camera. Change the three topics to your camera's.
include: capabilities.yaml

capabilities:
  - name: locate
    description: Find where something in view is on the map, and remember it.
    locate: {image: camera/image_raw, depth: camera/depth, camera_info: camera/camera_info}

  - name: recall
    description: Tell where and when things were last seen.
    recall: {}

  - name: approach
    description: Drive to a thing that was seen, and face it.
    approach: {drive: go_to_pose, map: map, tf: {frame: map, child: base_link}}
    background: true
