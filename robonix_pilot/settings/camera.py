"""Settings of the cameras, and of every picture on its way to the model: the group `camera`."""

from __future__ import annotations

from dataclasses import dataclass

from robonix_pilot.settings.declaration import setting


@dataclass(frozen=True)
class CameraSettings:
    topics: tuple[str, ...] = setting(
        (), "`Image` or `CompressedImage` topics, each as `TOPIC` or `NAME=TOPIC`."
    )
    reliability: str = setting(
        "auto",
        "The subscriptions' reliability. `auto` follows the publisher.",
        choices=("auto", "reliable", "best_effort"),
    )
    frame: str = setting(
        "map",
        "With a `camera_info` topic, a picture's label gives the camera's pose in this frame. "
        "Empty turns that off.",
    )
    max_age_s: float = setting(1.0, "A frame that arrived longer ago is stale.", minimum=0.01)
    wait_s: float = setting(2.0, "How long to wait for a fresh frame.", minimum=0.01)
    size_px: int = setting(
        640, "A picture is scaled down until its longer side fits this.", minimum=16, maximum=8192
    )
    jpeg_quality: int = setting(85, "JPEG quality of the model's pictures.", minimum=1, maximum=100)
    depth_range_m: float = setting(5.0, "The distance at which depth is darkest.", minimum=0.01)
    max_bytes: int = setting(64_000_000, "A larger frame or picture is refused.", minimum=1)
    max_pixels: int = setting(
        25_000_000, "A picture with more pixels is refused before it is decoded.", minimum=1
    )
