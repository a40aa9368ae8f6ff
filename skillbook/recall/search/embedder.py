"""Turn texts into unit vectors with a sentence model, on this machine."""

import os
import threading
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from skillbook.errors import EmbedderError
from skillbook.recall.search.download import (
    DownloadNeeded,
    downloads_raise,
    first_line,
    recent_failure,
)
from skillbook.recall.search.model_files import (
    DEFAULT_MODEL,
    ModelFiles,
    find_model,
    missing_package,
    needs_download,
)

Matrix = NDArray[np.float32]

_MAX_TOKENS = 256
_MAX_CHARACTERS = 16 * _MAX_TOKENS
_TOKENS_PER_BATCH = 1024
_MOST_TEXTS_OFFLINE = 64
_NOT_INSTALLED = (
    "No embedding model can run, because {} is not installed. Where it has a wheel, "
    "`pip install 'skillbook[embeddings]'` adds it."
)


class Embedder:
    """A model, named by its hub name or its folder. It loads on first use, once per process."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self.model = model

    def embed(self, texts: Sequence[str]) -> Matrix:
        """One unit row for each text. The model reads a text's first 256 tokens."""
        return _load(self.model).embed(texts)


class OfflineEmbedder(Embedder):
    """Refuses to download its model or embed a whole book. Search then goes by words."""

    was_unready = False

    def embed(self, texts: Sequence[str]) -> Matrix:
        if missing_package():
            raise EmbedderError(_NOT_INSTALLED.format(missing_package()))
        if len(texts) > _MOST_TEXTS_OFFLINE or needs_download(self.model):
            self.was_unready = not (needs_download(self.model) and recent_failure(self.model))
            raise EmbedderError("The book is being embedded in the background.")
        return super().embed(texts)


class _LoadedModel:
    def __init__(self, files: ModelFiles) -> None:
        # onnxruntime reads this as it is imported, which is before its API can be called.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Spinning threads would take the cores from the work that follows each call.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            str(files.weights), options, providers=["CPUExecutionProvider"]
        )
        self._input_names = [node.name for node in self._session.get_inputs()]

        # The tokenizer file pads and truncates at 128 unless told otherwise.
        tokenizer = Tokenizer.from_file(files.tokenizer)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        # Running once shows now, rather than in a search, whether this is a text model at all.
        self._width = self._run([self._token_ids("")]).shape[1]

    def embed(self, texts: Sequence[str]) -> Matrix:
        token_ids = [self._token_ids(text) for text in texts]
        # A batch holds texts of one length: no time goes on padding, and a vector does not depend
        # on the texts beside it.
        rows_by_length: defaultdict[int, list[int]] = defaultdict(list)
        for row, ids in enumerate(token_ids):
            rows_by_length[len(ids)].append(row)
        vectors = np.empty((len(texts), self._width), np.float32)
        for length, rows in rows_by_length.items():
            batch_size = _TOKENS_PER_BATCH // max(length, 1)
            for start in range(0, len(rows), batch_size):
                batch = rows[start : start + batch_size]
                vectors[batch] = self._run([token_ids[row] for row in batch])
        return vectors

    def _token_ids(self, text: str) -> list[int]:
        # Lone surrogates, which JSON and file names can carry, are not valid UTF-8.
        valid = text[:_MAX_CHARACTERS].encode(errors="replace").decode()
        return self._tokenizer.encode(valid).ids

    def _run(self, token_ids: list[list[int]]) -> Matrix:
        ids = np.array(token_ids, np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(None, {name: inputs[name] for name in self._input_names})[0]
        pooled = output.mean(axis=1) if output.ndim == 3 else output
        return unit_rows(pooled)


def unit_rows(rows: Matrix) -> Matrix:
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, 1e-9), np.float32)


_loaded: dict[str, _LoadedModel] = {}
_loading = threading.Lock()


def _load(model: str) -> _LoadedModel:
    if model in _loaded:
        return _loaded[model]
    if package := missing_package():
        raise EmbedderError(_NOT_INSTALLED.format(package))
    try:
        # Outside the lock, or a thread that is writing would wait for another's download.
        files = find_model(model)
        with _loading:
            if model not in _loaded:
                _loaded[model] = _LoadedModel(files)
    except DownloadNeeded:
        raise
    except Exception as error:  # The hub, onnxruntime and tokenizers share no base class.
        raise EmbedderError(
            f"Cannot load the embedding model {model}: {first_line(error)}. Connect to "
            "huggingface.co once to download it, or name a folder that holds "
            "tokenizer.json and model.onnx in skillbook.toml."
        ) from error
    return _loaded[model]


def why_unready(model: str) -> str | None:
    """Why the model cannot embed now. It downloads nothing."""
    try:
        with downloads_raise(DownloadNeeded):
            _load(model)
    except DownloadNeeded:
        return f"The embedding model {model} is not downloaded yet. The next search fetches it."
    except EmbedderError as error:
        return str(error)
    return None
