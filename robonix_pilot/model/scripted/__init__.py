"""A scripted model server: real HTTP, fixed replies. It is no evidence of planning quality."""

from robonix_pilot.model.scripted.received import Received
from robonix_pilot.model.scripted.replies import Call, Fail, Raw, Say, Scripted
from robonix_pilot.model.scripted.server import ScriptedServer

__all__ = ["Call", "Fail", "Raw", "Received", "Say", "Scripted", "ScriptedServer"]
