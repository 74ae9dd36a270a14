# Settings of the pilot. Copy this file, and give it to either of:
#
#   ros2 launch robonix_pilot pilot.launch.py params_file:=pilot.yaml
#   robonix-pilot --config pilot.yaml
#
# docs/settings.md and `robonix-pilot --help-all` list every setting.

# `/**` applies in any namespace.
/**:
  ros__parameters:
    # `embedded` starts the package's own executor. To join a Robonix, give its atlas's address.
    atlas: embedded

    # What the robot can do, and the limits on it. Relative paths start at the working folder.
    # capabilities_file: ~/robot/capabilities.yaml
    # policy_file: ~/robot/policy.yaml

    vlm:
      # Any OpenAI-compatible server. Its key goes in the variable ROBONIX_VLM_API_KEY.
      # upstream: http://127.0.0.1:8000/v1
      # model: Qwen/Qwen2.5-VL-7B-Instruct

      # `attach` sends a fresh frame with each request, `ask` lets the model look when it wants
      # to, and `off` is for a model that takes no pictures.
      images: attach

    camera:
      # Image or CompressedImage topics. Several can be named: [front=a/image, wrist=b/image].
      topics: [camera/image_raw]

    turn:
      # What a new task does to one that is running: steer, queue, replace or reject.
      when_busy: steer

      # How long the robot may take to confirm a stop. Past that, it gets no further commands
      # until the stop is confirmed or an operator clears it.
      stop_timeout_s: 5.0

    # Left out, these two differ for each namespace, so that several pilots can share a machine.
    # listen: 127.0.0.1:50071
    # state_dir: ~/robot/state
