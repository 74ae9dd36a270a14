"""Meta-World's scenes and its expert policies. They are scripted, and have learnt nothing."""

from __future__ import annotations

import os
import sys
import warnings
from pathlib import Path

import numpy as np

RATE_HZ = 50
MAX_STEPS = 500  # of an episode, as Meta-World has it
METRES_A_STEP = 0.01  # for an action of 1
CHUNK = 10
# The benchmark MT10, by the name of each one's capability.
TASKS = {
    "reach": "reach-v3",
    "push_puck": "push-v3",
    "pick_and_place": "pick-place-v3",
    "open_door": "door-open-v3",
    "open_drawer": "drawer-open-v3",
    "close_drawer": "drawer-close-v3",
    "press_button": "button-press-topdown-v3",
    "insert_peg": "peg-insert-side-v3",
    "open_window": "window-open-v3",
    "close_window": "window-close-v3",
}


def use_openpi(checkout: Path) -> None:
    sys.path += [str(checkout / "src"), str(checkout / "packages" / "openpi-client" / "src")]


class Scene:
    def __init__(self, name: str) -> None:
        os.environ.setdefault("MUJOCO_GL", "disable")
        warnings.filterwarnings("ignore", module="metaworld|gymnasium")
        from metaworld.env_dict import ALL_V3_ENVIRONMENTS_GOAL_OBSERVABLE
        from metaworld.policies import ENV_POLICY_MAP

        self._env = ALL_V3_ENVIRONMENTS_GOAL_OBSERVABLE[f"{TASKS[name]}-goal-observable"](seed=0)
        self._env._freeze_rand_vec = False
        self._env.max_path_length = sys.maxsize  # a robot also runs between its episodes
        self._expert = ENV_POLICY_MAP[TASKS[name]]()
        self.reset(0)

    def reset(self, seed: int) -> None:
        np.random.seed(seed)
        self.seed, self.success = seed, False
        self._seen, _ = self._env.reset()

    @property
    def hand(self) -> np.ndarray:
        return self._seen[:3]

    def step(self, action: np.ndarray) -> None:
        self._seen, *_, info = self._env.step(action)
        self.success = bool(info["success"])

    def state(self) -> np.ndarray:
        """All that `chunk_from` needs."""
        data = self._env.data
        return np.concatenate([[self.seed], data.qpos, data.qvel, data.mocap_pos[0]])

    def chunk_from(self, state: np.ndarray) -> np.ndarray:
        """An expert gives one action. For a chunk, it plays on in this copy of the scene."""
        env = self._env
        if state[0] != self.seed:
            self.reset(int(state[0]))
        env.data.mocap_pos[0] = state[-3:]
        env.set_state(*np.split(state[1:-3], [env.model.nq]))
        self._seen, actions = env._get_obs(), []
        for _ in range(CHUNK):
            actions.append(np.clip(self._expert.get_action(self._seen), -1, 1))  # as `step` does
            self.step(actions[-1])
        return np.array(actions)
