# An arm with a calibrated depth camera. Change the three topics to your camera's.
include: capabilities.yaml

capabilities:
  - name: locate
    description: Find where something in view is, and remember it.
    locate:
      image: camera/image_raw
      depth: camera/depth
      camera_info: camera/camera_info
      frame: panda_link0  # on a mobile base, use map

  - name: recall
    description: Tell where and when things were last seen.
    recall: {}

  - name: reach_for
    description: Move the hand above a thing that was just located. It does not grasp.
    reach: {move: move_hand_to, frame: panda_link0, above_m: 0.2}
    background: true
    examples:
      - {instruction: reach for the cup, arguments: {what: cup}}
