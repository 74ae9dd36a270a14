"""A driver whose one entry stands for many capabilities."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver


@dataclass(frozen=True)
class ImportedTool:
    name: str
    description: str
    traits: JsonObject
    driver: Driver


class Importer(Driver):
    imports = False  # if not, the entry is an ordinary one

    @abstractmethod
    def imported(self) -> list[ImportedTool]:
        """Those that are known by now."""
