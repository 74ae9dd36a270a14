/**:
  ros__parameters:
    atlas: embedded
    vlm:
      upstream: http://127.0.0.1:8000/v1
      model: my-model
      images: "off"
      options: {temperature: 0}
    camera.topics: [front=camera/image_raw]
    turn.max_rounds: 20
