"""Download a model from the hub: briefly if that is out of reach, and never under a write lock."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from skillbook.files import write_atomically

MINUTES_BETWEEN_ATTEMPTS = 10
_SECONDS_TO_ANSWER = 4
_SECONDS_FOR_A_SMALL_FILE = 20
_SECONDS_FOR_A_CHUNK = 120  # The hub reports progress only every 10 MB.

_T = TypeVar("_T")
_refusal: ContextVar[type[Exception] | None] = ContextVar("refusal", default=None)


class DownloadNeeded(Exception):
    """Tells a writer to let go of its lock, fetch the model, and plan again."""


class DownloadPostponed(Exception):
    def __str__(self) -> str:
        return "it is not downloaded yet, and a write does not wait for that"


@contextmanager
def downloads_raise(refusal: type[Exception]) -> Iterator[None]:
    token = _refusal.set(refusal)
    try:
        yield
    finally:
        _refusal.reset(token)


def recent_failure(model: str) -> str | None:
    """Why no download of the model would be tried now."""
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        return "it is not downloaded, and HF_HUB_OFFLINE is set"
    with suppress(OSError):
        note = _failure_note(model)
        if abs(time.time() - note.stat().st_mtime) < 60 * MINUTES_BETWEEN_ATTEMPTS:
            return note.read_text(encoding="utf-8", errors="replace")
    return None


def download(model: str, revision: str, fetch: Callable[[Callable[[str], Path]], _T]) -> _T:
    """`fetch` is given a function that downloads one of the model's files by its name."""
    if failure := recent_failure(model):
        raise ConnectionError(failure)
    if refusal := _refusal.get():
        raise refusal
    try:
        _ask_for_any_answer()
        return fetch(lambda name: _download_file(model, revision, name))
    except Exception as error:  # The hub and its HTTP client share no base class.
        failure = (
            f"the download failed ({first_line(error)}), and is not tried again for "
            f"{MINUTES_BETWEEN_ATTEMPTS} minutes"
        )
        with suppress(OSError):
            write_atomically(_failure_note(model), failure.encode(errors="replace"))
        raise ConnectionError(failure) from error


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def _failure_note(model: str) -> Path:
    from huggingface_hub import constants

    attempt = f"{constants.ENDPOINT}\0{constants.HF_HUB_CACHE}\0{model}".encode(errors="replace")
    name = f"failed-{hashlib.sha256(attempt).hexdigest()[:16]}.txt"
    return Path(constants.HF_ASSETS_CACHE, "skillbook", name)


def _ask_for_any_answer() -> None:
    """A download retries for half a minute before it admits that there is no network."""
    from huggingface_hub import constants, get_session

    ask = partial(get_session().head, constants.ENDPOINT, timeout=2 * _SECONDS_TO_ANSWER)
    answer = _Watch(_SECONDS_TO_ANSWER).run(ask)
    if answer.status_code in (502, 503, 504):  # As a proxy answers when it is cut off.
        raise ConnectionError(f"the hub answered {answer.status_code}")


def _download_file(model: str, revision: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    watch = _Watch(_SECONDS_FOR_A_SMALL_FILE if name.endswith(".json") else _SECONDS_FOR_A_CHUNK)

    class Progress(tqdm):
        def update(self, n: float | None = 1) -> Any:
            watch.extend()
            return super().update(n)

    return Path(
        watch.run(lambda: hf_hub_download(model, name, revision=revision, tqdm_class=Progress))
    )


class _Watch:
    """Stops waiting for silent work. The hub's settings override its time-out arguments."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.extend()

    def extend(self) -> None:
        self._deadline = time.monotonic() + self._seconds

    def run(self, work: Callable[[], _T]) -> _T:
        outcome: Future[_T] = Future()

        def settle() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

        # An executor's thread would keep the process from ending.
        threading.Thread(target=settle, daemon=True).start()
        while not wait([outcome], self._deadline - time.monotonic()).done:
            if time.monotonic() >= self._deadline:
                raise TimeoutError(f"the hub was silent for {self._seconds} seconds")
        return outcome.result()
