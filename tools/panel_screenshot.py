"""Make docs/images/panel.png: `./run exec python tools/panel_screenshot.py`.

The panel, the pilot and the simulated robot are real. The model is scripted, so that the picture
is the same each time.
"""

import os
import time
from collections.abc import Callable
from contextlib import closing
from importlib import resources
from pathlib import Path

from robonix_pilot.model.scripted import Call, Say, ScriptedServer
from robonix_pilot.sim.stage.processes import Stage
from robonix_pilot.ui.panel.link import PanelLink
from robonix_pilot.ui.panel.qt import QtWidgets
from robonix_pilot.ui.panel.window import Panel

TARGET = Path(__file__).resolve().parents[1] / "docs" / "images" / "panel.png"
POLICY = resources.files("robonix_pilot.sim.demo") / "policy.yaml"  # a pick needs approval
PATIENCE_S = 60

REPLIES = [
    Call("get_battery"),
    "There is plenty of charge.",
    Call("find_objects"),
    Call("navigate", {"room": "kitchen"}),
    "On my way.",
    Say(
        "I am in the kitchen, and the red cup is on the table.", Call("pick", {"object": "red cup"})
    ),
]


def wait(until: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not until():
        if time.monotonic() > deadline:
            raise SystemExit("the panel did not get as far as the picture needs")
        QtWidgets.QApplication.processEvents()
        time.sleep(0.01)


def photograph(panel: Panel) -> None:
    panel.resize(860, 600)
    panel.show()
    wait(panel.send.isEnabled)
    for text, reached in (
        ("How is your battery?", lambda: panel.banner.label.words == "Done"),
        ("Bring the red cup to the office", panel.approval.isVisible),
    ):
        panel.entry.setText(text)
        panel.send.click()
        wait(reached)
    wait(panel.approval.approve.isEnabled)
    panel.grab().save(str(TARGET), "PNG", 0)


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QtWidgets.QApplication([])
    application.setStyle("Fusion")
    with ScriptedServer(REPLIES, context_window=8192) as model:
        flags = ["--vlm-upstream", model.url, "--vlm-model", model.model]
        stage = Stage([*flags, "--policy-file", str(POLICY)])
        stage.namespace = "/robot1"
        with stage:
            os.environ["ROS_DOMAIN_ID"] = str(stage.domain_id)
            os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
            with closing(PanelLink()) as link:
                photograph(Panel(link, "/robot1/pilot"))
    print(f"{TARGET}: {TARGET.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
