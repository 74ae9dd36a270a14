"""The settings among the environment's variables."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping

from robonix_pilot.settings.layer import Layer, is_distinctive
from robonix_pilot.settings.schema import DECLARATIONS

_KNOWN = {variable for d in DECLARATIONS.values() for variable in d.variables}
# The console's token, where Robonix's Liaison finds a pilot, and what Kubernetes and Docker set
# for a service named robonix-pilot.
_OTHER_PROGRAMS = re.compile(r"ROBONIX_PILOT_(WEB_TOKEN|ENDPOINT|(PORT|SERVICE)(_.*)?)")


def variable_layer(environ: Mapping[str, str]) -> Layer:
    layer = Layer()
    # Service files and shells leave a variable empty to mean that it is not set.
    given = {name: text for name, text in environ.items() if text.strip()}
    for name, declaration in DECLARATIONS.items():
        if variable := next((v for v in declaration.variables if v in given), None):
            layer.set(name, declaration.parse(given[variable], variable), variable)
    for variable in sorted(given.keys() - _KNOWN):
        if variable.startswith("ROBONIX_") and (advice := _advice(variable)):
            layer.faults.append(f"the variable {variable:.60} is no setting{advice}")
    return layer


def _advice(variable: str) -> str:
    """What to do about an unknown variable, or nothing if it may be another program's."""
    if _OTHER_PROGRAMS.fullmatch(variable):
        return ""
    is_ours = variable.startswith("ROBONIX_PILOT_")
    word = variable.removeprefix("ROBONIX_PILOT_").removeprefix("ROBONIX_").lower()
    names = {n.replace(".", "_"): n for n in DECLARATIONS if is_ours or is_distinctive(n)}
    if close := difflib.get_close_matches(word, names, 1, 0.7 if is_ours else 0.92):
        return f"; did you mean {DECLARATIONS[names[close[0]]].variables[0]}?"
    return "; unset it, or see robonix-pilot --help-all" if is_ours else ""
