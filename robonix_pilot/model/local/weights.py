"""Get weights that llama-server can load, from Hugging Face or from the user's folder."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from robonix_pilot.model.local.cache import Progress
from robonix_pilot.model.local.errors import LocalModelError, NoServerError

_PROBE_TIMEOUT_S = 10


@dataclass(frozen=True)
class Weights:
    name: str
    language: Path
    vision: Path | None
    converted: bool = False  # a SmolVLM, which needs our chat template and plan mode


@dataclass(frozen=True)
class Published:
    name: str
    repository: str
    size: str
    files: tuple[str, ...]


# Trained to call tools, sees, Apache-2.0, GGUF files from its makers, and small enough for a CPU.
DEFAULT = Published(
    "Qwen3-VL-2B-Instruct",
    "Qwen/Qwen3-VL-2B-Instruct-GGUF",
    "1.6 GB",
    ("Qwen3VL-2B-Instruct-Q4_K_M.gguf", "mmproj-Qwen3VL-2B-Instruct-Q8_0.gguf"),
)
FALLBACK = Published(
    "SmolVLM-256M-Instruct",
    "HuggingFaceTB/SmolVLM-256M-Instruct",
    "0.5 GB",
    (
        "config.json",
        "preprocessor_config.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "model.safetensors",
    ),
)


class _UnavailableError(Exception):
    """The hub is out of reach, or does not give us this model."""


def find_weights(named: str | None, cache: Path, progress: Progress) -> Weights:
    """`named` is a folder or a GGUF file; without it, the best published model within reach."""
    try:
        return _published(cache, progress) if named is None else _named(named, cache, progress)
    except ModuleNotFoundError as error:
        raise NoServerError(
            f"the local model needs the Python package {error.name}: "
            "pip install huggingface_hub gguf"
        ) from error


def _published(cache: Path, progress: Progress) -> Weights:
    try:
        language, vision = _download(DEFAULT, progress)
        return Weights(DEFAULT.name, language, vision)
    except _UnavailableError as error:
        progress(f"{DEFAULT.name} cannot be had ({error}); using the far smaller {FALLBACK.name}")
    try:
        return _converted(FALLBACK.name, _download(FALLBACK, progress)[0].parent, cache, progress)
    except _UnavailableError as error:
        raise NoServerError(
            f"{FALLBACK.name} cannot be had from Hugging Face ({error}): "
            "name a folder of weights, or a model server with --vlm-upstream"
        ) from error


def _download(model: Published, progress: Progress) -> Sequence[Path]:
    import huggingface_hub as hub

    cached = [hub.try_to_load_from_cache(model.repository, name) for name in model.files]
    if all(isinstance(path, str) for path in cached):
        return [Path(str(path)) for path in cached]
    try:
        # A download retries for a long time; this one request says at once whether to begin.
        url = hub.hf_hub_url(model.repository, model.files[0])
        hub.get_hf_file_metadata(url, timeout=_PROBE_TIMEOUT_S)
        progress(f"Downloading {model.name} from Hugging Face (once, {model.size})")
        return [Path(hub.hf_hub_download(model.repository, name)) for name in model.files]
    except Exception as error:  # which HTTP library raises depends on the hub client's version
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else getattr(error, "strerror", None)
        raise _UnavailableError(cause or type(error).__name__) from error


def _named(named: str, cache: Path, progress: Progress) -> Weights:
    path = Path(named).expanduser().absolute()
    if not path.exists():
        raise LocalModelError(f"there are no weights at {path}")
    folder = path if path.is_dir() else path.parent
    files = sorted(folder.glob("*.gguf"))
    vision = [file for file in files if "mmproj" in file.name]
    language = [file for file in files if file not in vision]
    if path.is_file():
        if path not in language:
            raise LocalModelError(f"{path} is not a language model's .gguf file")
        # Beside several models, a projector could be any one's.
        return Weights(path.stem, path, vision[0] if vision and len(language) == 1 else None)
    if len(language) > 1:
        raise LocalModelError(f"{folder} holds {len(language)} models: name one .gguf file")
    if language:
        return Weights(language[0].stem, language[0], vision[0] if vision else None)
    if (folder / "model.safetensors").exists():
        return _converted(folder.name, folder, cache, progress)
    raise LocalModelError(f"{folder} holds neither a .gguf file nor a SmolVLM's model.safetensors")


def _converted(name: str, source: Path, cache: Path, progress: Progress) -> Weights:
    tensors = (source / "model.safetensors").resolve()
    identity = f"{tensors} {tensors.stat().st_size} {tensors.stat().st_mtime_ns}"
    folder = cache / "models" / f"{name}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    language, vision = folder / "model.gguf", folder / "mmproj.gguf"
    if not (language.exists() and vision.exists()):
        from robonix_pilot.model.local.convert import convert_smolvlm

        progress(f"Converting {name} for llama-server (once)")
        folder.mkdir(parents=True, exist_ok=True)
        convert_smolvlm(source, language, vision)
    return Weights(name, language, vision, converted=True)
