"""Find llama-server, or install conda-forge's build in the cache."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from robonix_pilot.model.local.cache import Progress
from robonix_pilot.model.local.errors import NoServerError

_INSTALLERS = ("micromamba", "mamba", "conda")
_PACKAGE = "llama.cpp>=9222=cpu*"  # the oldest build that was tested
_INSTALL_TIMEOUT_S = 1800
_ADVICE = "put llama.cpp's llama-server on PATH, or name a model server with --vlm-upstream"


def find_server(cache: Path, progress: Progress) -> Path:
    """The user's own llama-server comes first: it may be built for their CPU or GPU."""
    if found := shutil.which("llama-server"):
        return Path(found)
    prefix = cache / "llama.cpp"
    program, finished = prefix / "bin" / "llama-server", prefix / ".installed"
    if not (program.exists() and finished.exists()):
        _install(prefix, progress)
        finished.touch()
    return program


def _install(prefix: Path, progress: Progress) -> None:
    # An activated conda is a shell function, and names its program only in a variable.
    names = (*_INSTALLERS, os.environ.get("MAMBA_EXE", ""), os.environ.get("CONDA_EXE", ""))
    installer = next(filter(None, map(shutil.which, names)), None)
    if installer is None:
        raise NoServerError(
            f"there is no llama-server, and no micromamba, mamba or conda to install it: {_ADVICE}"
        )
    progress(f"Installing llama-server from conda-forge into {prefix} (once, about 1 GB)")
    shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted install left
    command = [installer, "create", "--yes", "--quiet", "--prefix", str(prefix)]
    command += ["--override-channels", "--channel", "conda-forge", _PACKAGE]
    log = prefix.with_name("install.log")
    with log.open("wb") as output:
        try:
            subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=_INSTALL_TIMEOUT_S,
                check=True,
            )
        except subprocess.SubprocessError as error:
            raise NoServerError(
                f"{Path(installer).name} could not install llama.cpp (see {log}): {_ADVICE}"
            ) from error
