"""Convert a model from safetensors to llama.cpp's GGUF files.

llama.cpp's own converter is in none of its packages, and needs PyTorch.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from robonix_pilot.model.local.errors import LocalModelError

Tensor = NDArray[np.float32]

_SUFFIXES = (".weight", ".bias")
_Q4, _Q8 = gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.Q8_0
# By `model_type`: llama.cpp's architecture, its tokeniser's rules, and the weights' precision.
_FAMILIES = {
    "idefics3": ("llama", "smollm", _Q8),
    "smollm3": ("smollm3", "smaug-bpe", _Q4),  # Q4_0 is the quickest on a CPU
}


def family_of(source: Path) -> str:
    with _converting(source):
        family = str(_json(source / "config.json").get("model_type"))
        if family not in _FAMILIES:
            raise ValueError("only SmolLM3 and SmolVLM are converted; give others as .gguf files")
        return family


def convert(source: Path, language: Path, vision: Path | None) -> None:
    with _converting(source):
        config = _json(source / "config.json")
        if vision:
            _write(_vision_model(source, config), vision)
        text = config.get("text_config", config)
        _write(_language_model(source, text, *_FAMILIES[config["model_type"]]), language)


@contextmanager
def _converting(source: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, KeyError, ValueError) as error:
        cause = f"{error} is not stated" if isinstance(error, KeyError) else error
        raise LocalModelError(f"cannot convert {source}: {cause}") from error


def _language_model(
    source: Path, config: dict[str, Any], architecture: str, splitting: str, precision: Any
) -> gguf.GGUFWriter:
    writer = gguf.GGUFWriter(None, architecture)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, source, config["vocab_size"], splitting)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in _tensors(source, vision=False):
        if count := heads.get(name.split(".")[-2]):
            # Transformers keeps each head's rotary halves apart; llama.cpp interleaves them.
            halves = tensor.reshape(count, 2, -1, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        _add_tensor(writer, names, name.replace("text_model.", ""), tensor, precision)
    return writer


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, size: int, splitting: str) -> None:
    tokenizer = _json(source / "tokenizer.json")
    special = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()} | special
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_add_bos_token(False)
    writer.add_token_list([tokens.get(number, f"[PAD{number}]") for number in range(size)])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if n in special else gguf.TokenType.NORMAL for n in range(size)]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def _vision_model(source: Path, whole: dict[str, Any]) -> gguf.GGUFWriter:
    config, preprocessor = whole["vision_config"], _json(source / "preprocessor_config.json")
    writer = gguf.GGUFWriter(None, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type("idefics3")
    writer.add_vision_projection_dim(whole["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(whole["scale_factor"])
    writer.add_vision_image_size(config["image_size"])
    writer.add_vision_patch_size(config["patch_size"])
    writer.add_vision_embedding_length(config["hidden_size"])
    writer.add_vision_feed_forward_length(config["intermediate_size"])
    writer.add_vision_block_count(config["num_hidden_layers"])
    writer.add_vision_head_count(config["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(config["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(preprocessor["image_mean"])
    writer.add_vision_image_std(preprocessor["image_std"])
    writer.add_vision_preproc_image_size(0)  # one tile a picture; the publisher's tiling makes 13
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, config["num_hidden_layers"])
    for name, tensor in _tensors(source, vision=True):
        _add_tensor(writer, names, name, tensor, _Q8)
    return writer


def _tensors(source: Path, *, vision: bool) -> Iterator[tuple[str, Tensor]]:
    entries = [
        (name, data, shape)
        for shard in sorted(source.glob("*.safetensors"))
        for name, data, shape in _index(shard)
        if ("vision_model" in name or "connector" in name) == vision
    ]
    for name, data, shape in tqdm(entries, "Converting", unit="tensor", leave=False, disable=None):
        widened = data.view(np.uint16).astype(np.uint32) << 16  # BF16 is half of a float32
        yield name, widened.view(np.float32).reshape(shape)


def _index(shard: Path) -> Iterator[tuple[str, NDArray[np.uint8], list[int]]]:
    """A safetensors file is the length of a JSON index, the index, and the data."""
    data = np.memmap(shard, np.uint8, "r")
    start = 8 + int.from_bytes(bytes(data[:8]), "little")
    index = json.loads(bytes(data[8:start]))
    index.pop("__metadata__", None)
    for name, entry in index.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        first, last = (start + offset for offset in entry["data_offsets"])
        yield name, data[first:last], entry["shape"]


def _add_tensor(
    writer: gguf.GGUFWriter, names: gguf.TensorNameMap, name: str, tensor: Tensor, precision: Any
) -> None:
    renamed = names.get_name(name, _SUFFIXES)
    if renamed is None:
        raise ValueError(f"llama.cpp has no place for the tensor {name}")
    if tensor.ndim == 2 and ".embeddings." not in name:
        precision = _Q8 if renamed.startswith("token_embd") else precision
        writer.add_tensor(renamed, gguf.quants.quantize(tensor, precision), raw_dtype=precision)
    else:
        writer.add_tensor(renamed, tensor)


def _write(writer: gguf.GGUFWriter, target: Path) -> None:
    unfinished = target.with_suffix(".part")
    try:
        writer.write_header_to_file(unfinished)
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()
    unfinished.replace(target)


def _json(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    return content
