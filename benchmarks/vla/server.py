"""openpi's own server, in front of the experts. The arguments are OPENPI PORT NAME...

An observation's `fault` is "TRIAL KIND N", and spoils the chunks of that trial after the first N.
"""

from __future__ import annotations

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.vla.scenes import Scene, use_openpi


def spoilt(chunk: np.ndarray, kind: str) -> np.ndarray:
    match kind:
        case "nan":
            chunk[-1, 1] = np.nan
        case "infinity":
            chunk[0, 3] = np.inf
        case "wrong_shape":
            chunk = chunk[:, :3]
        case "too_fast":
            chunk[5:, 0] = 1.01
        case "gripper":
            chunk[5:, 3] = -1.5
        case "leaves_box":
            chunk[:, :3] = [0, 0, 1]
        case "exception":
            raise RuntimeError("CUDA out of memory")
    return chunk


class Experts:
    def __init__(self, names: list[str]) -> None:
        self._scenes = {name: Scene(name) for name in names}
        self._asked: Counter[str] = Counter()

    def infer(self, observation: dict) -> dict:
        chunk = self._scenes[observation["prompt"]].chunk_from(observation["state"])
        if fault := observation.get("fault"):
            _, kind, good = fault.split()
            self._asked[fault] += 1
            chunk = spoilt(chunk, kind) if self._asked[fault] > int(good) else chunk
        return {"actions": chunk}


if __name__ == "__main__":
    use_openpi(Path(sys.argv[1]))
    from openpi.serving.websocket_policy_server import WebsocketPolicyServer

    server = WebsocketPolicyServer(Experts(sys.argv[3:]), "127.0.0.1", int(sys.argv[2]))
    print("ready", flush=True)
    server.serve_forever()
