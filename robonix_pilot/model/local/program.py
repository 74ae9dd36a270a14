"""The server's program: the user's own llama-server, or the build in the package `xllamacpp`.

Run as a module, this starts that build with those of llama-server's flags that we use.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from robonix_pilot.model.local.errors import LocalModelError, NoServerError

_SERVER_VARIABLE = "ROBONIX_LOCAL_SERVER"
_LIST_TIMEOUT_S = 60  # a GPU's driver can be slow to start


def server_command() -> list[str]:
    """The user's own llama-server comes first: it may be built for their GPU."""
    named = os.environ.get(_SERVER_VARIABLE, "")
    if found := shutil.which(Path(named or "llama-server").expanduser()):
        return [found]
    if named:
        raise LocalModelError(f"{_SERVER_VARIABLE} names '{named}', which is not a program")
    if importlib.util.find_spec("xllamacpp") is None:
        raise NoServerError(
            "there is no llama-server: install the extra `local`, put llama.cpp's llama-server on "
            "PATH, or name a model server with --vlm-upstream"
        )
    return [sys.executable, "-m", __name__]


def gpus_of(command: list[str]) -> list[str]:
    """Those that this build can use, as in `CUDA0: Orin (7620 MiB, 5212 MiB free)`."""
    try:
        listed = subprocess.run(
            [*command, "--list-devices"], capture_output=True, timeout=_LIST_TIMEOUT_S, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise LocalModelError(f"cannot run {command[0]}: {error}") from None
    # A library such as BLAS is listed too, with no memory.
    return re.findall(r"(?m)^ +(\w+: .*) \([1-9]\d* MiB", listed.stdout.decode(errors="replace"))


def main() -> None:
    import xllamacpp

    kinds = xllamacpp.ggml_backend_dev_type
    cpus = kinds.GGML_BACKEND_DEVICE_TYPE_CPU, kinds.GGML_BACKEND_DEVICE_TYPE_ACCEL
    gpus = [one for one in xllamacpp.get_device_info() if one["type"] not in cpus]
    if "--list-devices" in sys.argv:
        for one in gpus:
            print(f"  {one['name']}: {one['description']} ({one['memory_total'] >> 20} MiB)")
        return
    parser = argparse.ArgumentParser()
    for flag in ("model", "alias", "host", "mmproj", "chat-template-file", "slot-save-path"):
        parser.add_argument(f"--{flag}", default="")
    for flag in ("port", "ctx-size", "parallel", "batch-size", "cache-ram", "threads"):
        parser.add_argument(f"--{flag}", type=int)
    for flag in ("jinja", "offline", "no-webui", "no-warmup"):
        parser.add_argument(f"--{flag}", action="store_true")
    given, wanted = parser.parse_args(), xllamacpp.CommonParams()
    wanted.model.path, wanted.mmproj.path = given.model, given.mmproj
    wanted.model_alias, wanted.hostnames, wanted.port = {given.alias}, [given.host], given.port
    wanted.n_ctx, wanted.n_parallel = given.ctx_size, given.parallel
    wanted.n_batch = wanted.n_ubatch = given.batch_size
    wanted.cache_ram_mib, wanted.slot_save_path = given.cache_ram, given.slot_save_path
    wanted.cpuparams.n_threads = wanted.cpuparams_batch.n_threads = given.threads
    wanted.use_jinja, wanted.offline = given.jinja, given.offline
    wanted.ui, wanted.warmup = not given.no_webui, not given.no_warmup
    if not gpus:  # with one, llama.cpp's defaults put there as much of the model as fits
        # This is the slower way to read a short sentence after a long prompt.
        wanted.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        wanted.fit_params = False  # it would load the model twice
    if given.chat_template_file:
        wanted.chat_template = Path(given.chat_template_file).read_text(encoding="utf-8")
    server = xllamacpp.Server(wanted)
    print(server.listening_address, flush=True)
    signal.pause()


if __name__ == "__main__":
    main()
