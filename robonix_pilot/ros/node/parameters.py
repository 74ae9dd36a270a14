"""Every setting that is not a secret, as a ROS parameter."""

from __future__ import annotations

import logging
from collections.abc import Callable

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from robonix_pilot.settings.declaration import About
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.load import without_url_secrets
from robonix_pilot.settings.schema import DECLARATIONS, Settings

log = logging.getLogger(__name__)


class Parameters:
    """Types are dynamic and the checks are ours, so that 30 will do for 30.0.

    `apply` gets the new settings on the spin thread, and may refuse them with ConfigError.
    """

    def __init__(self, node: Node, settings: Settings, apply: Callable[[Settings], None]) -> None:
        self._settings = settings
        self._apply = apply
        values = {
            name: _shown(settings, name) for name, d in DECLARATIONS.items() if not d.about.secret
        }
        node.declare_parameters(
            "",
            [
                (name, value, _descriptor(DECLARATIONS[name].about))
                for name, value in values.items()
            ],
            ignore_override=True,  # the settings loader has weighed those already
        )
        # rclpy takes an empty list for an array of bytes.
        empty = [name for name, value in values.items() if value == ()]
        node.set_parameters([Parameter(name, Parameter.Type.STRING_ARRAY, []) for name in empty])
        node.add_on_set_parameters_callback(self._on_set)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self._change({p.name: p.value for p in parameters if p.name in DECLARATIONS})
        except ConfigError as error:
            log.warning("Refused a parameter: %s", error)
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _change(self, given: dict[str, object]) -> None:
        changes = {}
        for name, raw in given.items():
            if raw is None:
                raise ConfigError(f"{name} cannot be unset")
            value = DECLARATIONS[name].convert(raw)
            if value == _shown(self._settings, name):
                continue  # so that a dump of all parameters can be loaded again
            if not DECLARATIONS[name].about.live:
                raise ConfigError(f"{name} is read at start: restart the pilot to change it")
            if isinstance(value, str) and without_url_secrets(value) != value:
                raise ConfigError(f"{name} cannot hold a password or a query: any node can read it")
            changes[name] = value
        if changes:
            settings = self._settings.updated(changes)
            self._apply(settings)
            self._settings = settings
            for name, value in changes.items():
                log.info("%s is now %s", name, value)


def _shown(settings: Settings, name: str) -> object:
    value = settings.get(name)
    return without_url_secrets(value) if isinstance(value, str) else value


def _descriptor(about: About) -> ParameterDescriptor:
    constraints = [
        f"One of: {', '.join(about.choices)}." if about.choices else "",
        f"At least {about.minimum:g}." if about.minimum is not None else "",
        f"At most {about.maximum:g}." if about.maximum is not None else "",
        "May change while the pilot runs." if about.live else "Read at start.",
    ]
    return ParameterDescriptor(
        description=about.help,
        additional_constraints=" ".join(filter(None, constraints)),
        dynamic_typing=True,
    )
