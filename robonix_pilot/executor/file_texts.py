"""The texts of the files that an executor has read, so that its successor can use the same."""

from __future__ import annotations

import json
import logging
import os
from contextlib import suppress
from pathlib import Path

from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.yaml_file import Node

FILE_NAME = "files-in-force.json"
_BYTES = "latin-1"  # it gives each byte back as it was

log = logging.getLogger(__name__)


class FileTexts:
    """Each file is read once."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    @classmethod
    def stored_in(cls, folder: Path) -> FileTexts:
        """Those of the last `store`. Without them, the files are read as they are now."""
        texts = cls()
        with suppress(OSError, ValueError):
            texts._texts = json.loads((folder / FILE_NAME).read_bytes())
        return texts

    def has(self, path: Path) -> bool:
        return str(path) in self._texts

    def load(self, path: Path) -> Node:
        """Raises ConfigError."""
        if not self.has(path):
            self._texts[str(path)] = yaml_file.read(path).decode(_BYTES)
        return yaml_file.parse(self._texts[str(path)].encode(_BYTES), str(path))

    def store(self, folder: Path) -> None:
        """Only for this user, because an entry can hold a token."""
        path = folder / FILE_NAME
        try:
            path.unlink(missing_ok=True)
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                json.dump(self._texts, file)
        except OSError as error:
            log.warning("Cannot write %s: %s", path, error.strerror)
