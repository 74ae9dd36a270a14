"""Find Whisper's weights, and convert OpenAI's checkpoints for CTranslate2 without PyTorch."""

from __future__ import annotations

import hashlib
import json
import logging
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

_CHECKPOINT = "model.safetensors"
_CONVERTED = "model.bin"
_COPIED = ("tokenizer.json", "preprocessor_config.json")

log = logging.getLogger(__name__)


def whisper_folder(source: str, cache: Path) -> Path:
    """A folder that faster-whisper loads. `source` is a folder, or a name on Hugging Face."""
    folder = Path(source).expanduser()
    if not folder.is_dir():
        if source.startswith(("/", ".", "~")):
            raise ValueError("there is no such folder")
        folder = _download(source)
    if (folder / _CONVERTED).exists():
        return folder
    if not (folder / _CHECKPOINT).exists():
        raise ValueError(f"it holds neither {_CHECKPOINT} nor {_CONVERTED}")

    checkpoint = (folder / _CHECKPOINT).resolve()
    identity = f"{checkpoint} {checkpoint.stat().st_size} {checkpoint.stat().st_mtime_ns}"
    converted = cache / hashlib.sha256(identity.encode()).hexdigest()[:16]
    if not converted.exists():
        log.info("Converting %s for CTranslate2 (once)", source)
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as work:  # never leave half a model
            _convert(folder, Path(work, "model"))
            Path(work, "model").rename(converted)
    return converted


def _download(name: str) -> Path:
    import huggingface_hub as hub

    # The cache first, so that a robot starts without a network.
    for weights in (_CONVERTED, _CHECKPOINT):
        cached = [hub.try_to_load_from_cache(name, file) for file in (weights, "tokenizer.json")]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
    log.info("Downloading %s from Hugging Face (once)", name)
    files = [_CONVERTED, _CHECKPOINT, *_COPIED, "*config.json", "vocabulary.*"]
    return Path(hub.snapshot_download(name, allow_patterns=files))


def _convert(source: Path, target: Path) -> None:
    from ctranslate2.specs import WhisperSpec
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    config = json.loads((source / "config.json").read_bytes())
    if config.get("model_type") != "whisper":
        raise ValueError("it is not a Whisper model")
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _Checkpoint(load_file(source / _CHECKPOINT)).fill(spec)

    ids = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)[: config["vocab_size"]]
    # Older tokenisers leave out the time stamps, one for every 20 ms, that end the vocabulary.
    stamps = [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens + stamps)
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = [ids["Ġ"], ids["<|endoftext|>"]]
    spec.config.lang_ids = list(range(ids["<|startoftranscript|>"] + 1, ids["<|translate|>"]))
    spec.config.alignment_heads = []  # only word time stamps use them

    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
    for name in _COPIED:
        shutil.copyfile(source / name, target / name)


class _Checkpoint:
    """Tensors under the names of Hugging Face's Whisper, put where CTranslate2 wants them."""

    def __init__(self, tensors: dict[str, Any]) -> None:
        self._tensors = {name.removeprefix("model."): value for name, value in tensors.items()}

    def fill(self, spec: Any) -> None:
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        spec.decoder.embeddings.weight = self._get("decoder.embed_tokens.weight")
        spec.decoder.projection.weight = self._get("decoder.embed_tokens.weight")
        for side in ("encoder", "decoder"):
            stack = getattr(spec, side)
            stack.position_encodings.encodings = self._get(f"{side}.embed_positions.weight")
            self._norm(stack.layer_norm, f"{side}.layer_norm")
            for number, layer in enumerate(stack.layer):
                name = f"{side}.layers.{number}"
                self._attention(layer.self_attention, f"{name}.self_attn", "qkv")
                if side == "decoder":
                    self._attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
                self._norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
                self._linear(layer.ffn.linear_0, f"{name}.fc1")
                self._linear(layer.ffn.linear_1, f"{name}.fc2")

    def _attention(self, spec: Any, name: str, *fused: str) -> None:
        self._norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, parts in zip(spec.linear, [*fused, ["out"]], strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in parts))

    def _linear(self, spec: Any, *names: str) -> None:
        weights = [self._get(f"{name}.weight") for name in names]
        biases = [
            self._tensors.get(f"{name}.bias", np.zeros(len(weight)))  # keys have no bias
            for name, weight in zip(names, weights, strict=True)
        ]
        spec.weight = np.concatenate(weights)
        spec.bias = np.concatenate(biases).astype(np.float32)

    def _norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self._get(f"{name}.weight"), self._get(f"{name}.bias")

    def _get(self, name: str) -> Any:
        return self._tensors[name].astype(np.float32, copy=False)
