"""SmolVLM with one layer and a longer window, for counting tokens on a real server.

It writes nonsense. Its prompts have the same tokens as the whole model's, which needs over an hour
of two cores for 200 pictures.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import gguf

from robonix_pilot.model.local.cache import locked_cache
from robonix_pilot.model.local.weights import LOOKER, find_weights


def write_thin_model(folder: Path, window: int) -> None:
    progress = partial(print, file=sys.stderr)
    with locked_cache(progress) as cache:
        whole = find_weights(LOOKER.name, cache, progress)
    assert whole.vision
    assert whole.template
    changes = {
        "llama.block_count": 1,
        "llama.context_length": window,
        "tokenizer.chat_template": whole.template.read_text(),
    }
    _copy_first_layer(whole.language, folder / "model.gguf", changes)
    _copy_first_layer(whole.vision, folder / "mmproj.gguf", {"clip.vision.block_count": 1})


def _copy_first_layer(source: Path, target: Path, changes: Mapping[str, int | str]) -> None:
    reader = gguf.GGUFReader(source)
    writer = gguf.GGUFWriter(target, reader.fields["general.architecture"].contents())
    for name, field in reader.fields.items():
        if not name.startswith(("GGUF.", "general.architecture")) and name not in changes:
            writer.add_key_value(name, field.contents(), field.types[0], field.types[-1])
    for name, value in changes.items():
        if isinstance(value, str):
            writer.add_string(name, value)
        else:
            writer.add_uint32(name, value)
    for tensor in reader.tensors:
        if not re.search(r"blk\.[1-9]", tensor.name):
            writer.add_tensor(tensor.name, tensor.data, raw_dtype=tensor.tensor_type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
