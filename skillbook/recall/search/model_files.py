"""Find an embedding model's files: in a folder, in the hub's cache, or by one download."""

import os
from pathlib import Path
from typing import NamedTuple

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path


def find_model(model: str) -> ModelFiles:
    """The files of a folder or a hub name. Only a model that is not cached needs the network."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if files := _files_in(folder):
            return files
        raise FileNotFoundError(f"the folder needs {_TOKENIZER} and {' or '.join(_WEIGHTS)}")
    if folder.is_absolute() or model.startswith("."):
        raise FileNotFoundError("there is no such folder")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    return _cached(model) or _download(model)


def needs_download(model: str) -> bool:
    return not (Path(model).expanduser().is_dir() or _cached(model))


def _files_in(folder: Path) -> ModelFiles | None:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights and (folder / _TOKENIZER).is_file():
        return ModelFiles(weights, folder / _TOKENIZER)
    return None


def _cached(model: str) -> ModelFiles | None:
    # The cache's layout is documented. The hub's own look-up imports its HTTP client, which would
    # add a third to the start of every prompt hook.
    from huggingface_hub import constants

    repository = Path(constants.HF_HUB_CACHE, "models--" + model.replace("/", "--"))
    try:
        revision = (repository / "refs" / "main").read_text(encoding="utf-8").strip()
    except OSError:
        return None
    return _files_in(repository / "snapshots" / revision)


def _download(model: str) -> ModelFiles:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    tokenizer = hf_hub_download(model, _TOKENIZER)
    try:
        weights = hf_hub_download(model, _WEIGHTS[0])
    except EntryNotFoundError:
        weights = hf_hub_download(model, _WEIGHTS[1])
    return ModelFiles(Path(weights), Path(tokenizer))
