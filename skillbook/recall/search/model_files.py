"""Find an embedding model's files: in a folder, in the hub's cache, or by one download."""

import os
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from skillbook.recall.search.download import download

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# The bars of the gate and of search were measured with these weights.
_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
# Not the quantised weights, whose vectors change with the batch that a text is in.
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
    return _cached(model) or download(model, _REVISIONS.get(model, "main"), _fetch)


def needs_download(model: str) -> bool:
    return not (Path(model).expanduser().is_dir() or _cached(model))


def missing_package() -> str | None:
    """What a model needs to run, and an install leaves out where it has no wheel."""
    needed = ("onnxruntime", "tokenizers", "huggingface_hub")
    return next((name for name in needed if not find_spec(name)), None)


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
    revisions = [_REVISIONS[model]] if model in _REVISIONS else []
    with suppress(OSError):  # An earlier release downloaded the main branch.
        revisions.append((repository / "refs" / "main").read_text(encoding="utf-8").strip())
    found = (_files_in(repository / "snapshots" / revision) for revision in revisions)
    return next(filter(None, found), None)


def _fetch(file: Callable[[str], Path]) -> ModelFiles:
    from huggingface_hub.errors import EntryNotFoundError

    tokenizer = file(_TOKENIZER)
    try:
        return ModelFiles(file(_WEIGHTS[0]), tokenizer)
    except EntryNotFoundError:
        return ModelFiles(file(_WEIGHTS[1]), tokenizer)
