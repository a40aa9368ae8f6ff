"""Load the Python function that a flag names, and keep its failures apart from ours."""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from skillbook.errors import InvalidError, SkillbookError
from skillbook.learning.llm.interface import SetupError


def load_function(place: str) -> Callable[..., Any]:
    """`FILE.py:NAME` or `MODULE:NAME`."""
    where, _, name = place.rpartition(":")
    if not (where and name.isidentifier()):
        raise InvalidError(f"python:{place} names no function; write python:FILE.py:FUNCTION")
    try:
        module = _from_file(Path(where)) if where.endswith(".py") else _from_module(where)
    except Exception as error:
        raise InvalidError(f"{where} cannot be imported: {_described(error)}") from None
    if not callable(function := getattr(module, name, None)):
        raise InvalidError(f"{where} has no function {name}; check its spelling")
    return function  # type: ignore[no-any-return]


def name_of(given: object) -> str:
    """Tells one agent or scorer from another between two starts."""
    if given is None or isinstance(given, str):
        return given or ""
    named = given if hasattr(given, "__qualname__") else type(given)
    return f"{named.__module__}.{getattr(named, '__qualname__', '')}"


def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    """A crash stops the work: scored as a wrong answer, a bug would pass for a result."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except SkillbookError:
            raise
        except Exception as error:
            raise SetupError(
                f"{name_of(function)} raised {_described(error)}; correct the function"
            ) from error

    return call


def _from_file(path: Path) -> Any:
    path = path.expanduser().resolve(strict=True)
    _make_importable(path.parent)
    spec = importlib.util.spec_from_file_location(f"skillbook_user_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _from_module(name: str) -> Any:
    _make_importable(Path.cwd())
    return importlib.import_module(name)


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _described(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
