"""Get weights that llama-server can load, from Hugging Face or from the user's folder."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from robonix_pilot.model.local.cache import Progress
from robonix_pilot.model.local.errors import LocalModelError, NoServerError

_PROBE_TIMEOUT_S = 10
_ON_THE_HUB = re.compile(r"hf:([\w.-]+/[\w.-]+)/((?:[\w-][\w.-]*/)*([\w.-]+)\.gguf)")


@dataclass(frozen=True)
class Weights:
    name: str
    language: Path
    vision: Path | None
    template: Path | None = None  # ours, for a model that we converted; it then needs plan mode


@dataclass(frozen=True)
class Published:
    name: str
    repository: str
    size: str
    files: tuple[str, ...]


_TOKENIZER = ("config.json", "tokenizer.json", "tokenizer_config.json")
PLANNER = Published(
    "SmolLM3-3B",
    "HuggingFaceTB/SmolLM3-3B",
    "6.2 GB",
    (*_TOKENIZER, "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
)
LOOKER = Published(
    "SmolVLM-256M-Instruct",
    "HuggingFaceTB/SmolVLM-256M-Instruct",
    "0.5 GB",
    (*_TOKENIZER, "preprocessor_config.json", "model.safetensors"),
)
_QWEN = Published(
    "Qwen3-VL-2B-Instruct",
    "Qwen/Qwen3-VL-2B-Instruct-GGUF",
    "1.6 GB",
    ("Qwen3VL-2B-Instruct-Q4_K_M.gguf", "mmproj-Qwen3VL-2B-Instruct-Q8_0.gguf"),
)
PUBLISHED = {model.name: model for model in (PLANNER, LOOKER, _QWEN)}


def published(name: str) -> Published | None:
    """By its name or its repository, in any case. Or any file, as `hf:OWNER/REPO/FILE.gguf`."""
    if file := _ON_THE_HUB.fullmatch(name):
        return Published(file[3], file[1], file[2], (file[2],))
    known = (
        m for m in PUBLISHED.values() if name.lower() in (m.name.lower(), m.repository.lower())
    )
    return next(known, None)


def find_weights(named: str, cache: Path, progress: Progress) -> Weights:
    """`named` is a published model, a folder or a GGUF file."""
    try:
        if (model := published(named)) is None:
            return _named(named, cache, progress)
        files = _download(model, cache, progress)
        if files[0].suffix == ".gguf":
            return Weights(model.name, files[0], next(iter(files[1:]), None))
        return _converted(model.name, files[0].parent, cache, progress)
    except ModuleNotFoundError as error:
        raise NoServerError(
            f"the local model needs {error.name}: install the extra `local`"
        ) from error


def _download(model: Published, cache: Path, progress: Progress) -> Sequence[Path]:
    import huggingface_hub as hub

    files = [hub.try_to_load_from_cache(model.repository, name) for name in model.files]
    if not all(isinstance(path, str) for path in files):
        try:
            # A download retries for a long time; this one request says at once whether to begin.
            url = hub.hf_hub_url(model.repository, model.files[0])
            hub.get_hf_file_metadata(url, timeout=_PROBE_TIMEOUT_S)
            progress(f"Downloading {model.name} from Hugging Face (once, {model.size})")
            files = [hub.hf_hub_download(model.repository, name) for name in model.files]
        except Exception as error:  # which HTTP library raises depends on the hub client's version
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"HTTP {status}" if status else getattr(error, "strerror", None)
            raise NoServerError(
                f"{model.name} cannot be had from Hugging Face ({cause or type(error).__name__}): "
                "name a folder of weights, or a model server with --vlm-upstream"
            ) from error
    paths = [Path(str(path)) for path in files]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda path: check_download(path.resolve(), cache), paths))
    return paths


def check_download(blob: Path, cache: Path) -> None:
    """The hub's client names a large file by its stated SHA-256, but does not check it."""
    mark = cache / "checked" / f"{blob.name}-{blob.stat().st_mtime_ns}"
    if mark.exists() or not re.fullmatch("[0-9a-f]{64}", blob.name):
        return
    digest = hashlib.sha256()
    with blob.open("rb") as file:
        while block := file.read(1 << 22):
            digest.update(block)
    if digest.hexdigest() != blob.name:
        blob.unlink()
        raise LocalModelError(f"the download {blob} was damaged and is deleted: start again")
    mark.parent.mkdir(exist_ok=True)
    mark.touch()


def _named(named: str, cache: Path, progress: Progress) -> Weights:
    path = Path(named).expanduser().absolute()
    if named.startswith("hf:"):
        raise LocalModelError(f"'{named}' must be hf:OWNER/REPOSITORY/FILE.gguf")
    if not path.exists():
        names = ", ".join(PUBLISHED)
        raise LocalModelError(f"there are no weights at {path}, and the named models are {names}")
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
    if any(folder.glob("*.safetensors")):
        return _converted(folder.name, folder, cache, progress)
    raise LocalModelError(f"{folder} holds neither a .gguf file nor a .safetensors file")


def _converted(name: str, source: Path, cache: Path, progress: Progress) -> Weights:
    from robonix_pilot.model.local.convert import convert, family_of

    family, tensors = family_of(source), min(source.glob("*.safetensors")).resolve()
    identity = f"{tensors} {tensors.stat().st_size} {tensors.stat().st_mtime_ns}"
    folder = cache / "models" / f"{name}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    language, vision = (
        folder / "model.gguf",
        folder / "mmproj.gguf" if family == "idefics3" else None,
    )
    if not (language.exists() and (vision or language).exists()):
        progress(f"Converting {name} for llama.cpp (once)")
        folder.mkdir(parents=True, exist_ok=True)
        convert(source, language, vision)
    return Weights(name, language, vision, Path(__file__).with_name(f"{family}.jinja"))
