"""A progress bar on stderr, which appears only on a terminal and only for slow work."""

from typing import Any

_QUIET_SECONDS = 0.5


class ProgressBar:
    def __init__(self, label: str, unit: str, *, delay: float = _QUIET_SECONDS) -> None:
        self._options: dict[str, Any] = {"desc": label, "unit": unit, "delay": delay}
        self._bar: Any = None

    def show(self, done: int, total: int) -> None:
        if self._bar is None and done < total:
            from tqdm import tqdm

            self._bar = tqdm(total=total, leave=False, disable=None, **self._options)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
            if done >= total:
                self._bar.close()
                self._bar = None
