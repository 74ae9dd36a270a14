"""The panel as an rqt plugin. plugin.xml names this class."""

from __future__ import annotations

from typing import Any

from rqt_gui_py.plugin import Plugin

from robonix_pilot.ui.panel import options
from robonix_pilot.ui.panel.link import PanelLink
from robonix_pilot.ui.panel.window import TITLE, Panel


class PilotPlugin(Plugin):  # type: ignore[misc]
    def __init__(self, context: Any) -> None:
        super().__init__(context)
        self.setObjectName("PilotPlugin")
        given, _ = options.parser("rqt -s robonix_pilot --args").parse_known_args(context.argv())
        self._link = PanelLink(["--ros-args", "-r", f"__ns:={context.node.get_namespace()}"])
        self.panel = Panel(self._link, options.full_name(given.pilot, self._link.namespace))
        self._named = bool(given.pilot)
        if context.serial_number() > 1:
            self.panel.setWindowTitle(f"{TITLE} ({context.serial_number()})")
        context.add_widget(self.panel)

    def save_settings(self, plugin_settings: Any, instance_settings: Any) -> None:
        instance_settings.set_value("pilot", self.panel.pilot)

    def restore_settings(self, plugin_settings: Any, instance_settings: Any) -> None:
        saved = str(instance_settings.value("pilot", ""))
        # In a namespace, rqt was started for that robot, whichever it showed last time.
        ours = saved.startswith(f"{self._link.namespace}/") and options.is_node_name(saved)
        if ours and not self._named:
            self.panel.choose(saved)

    def shutdown_plugin(self) -> None:
        self._link.close()
