"""Read the scripts and targets that package.json, Makefiles, justfiles, mise and pyproject give."""

import json
import posixpath
import re
import tomllib
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any, Literal

Runner = Literal["npm", "make", "just", "mise", "python"]
Scripts = dict[str, str]
"""What each name runs."""

PROGRAM = "program "
"""Ahead of a name in pyproject.toml that is installed as a command, and so needs no runner."""

_FILES: dict[Runner, str] = {
    "npm": r"package\.json",
    "make": r"(?:GNUm|M|m)akefile|[^/]+\.mk",
    "just": r"\.?[Jj]ustfile|[^/]+\.just",
    "mise": r"(?:\.config/|\.)?mise(?:/config|\.[\w.]+)?\.toml|(?:\.config/|\.)?mise[-/]tasks/.+",
    "python": r"pyproject\.toml",
}
_FILE = re.compile(f"(.*?/)??(?:{'|'.join(f'(?P<{k}>{v})' for k, v in _FILES.items())})")
_MISE_TASK_FILE = re.compile(r"mise[-/]tasks/(.+?)(?:\.\w+)?$")
_MAKE_RULE = re.compile(r"(?m)^([^\s:=#][^:=#\n]*)::?(?![:=])(.*(?:\n\t.*)*)")
_JUST_RECIPE = re.compile(
    r"(?m)^(?:alias +([\w-]+) *:=|@?([\w-]+)(?: [^:\n]*)?:(?!=))(.*(?:\n[ \t].*)*)"
)
_PYTHON_PROGRAMS = ("project.scripts", "project.gui-scripts", "tool.poetry.scripts")
_PYTHON_TASKS = ("poe.tasks", "pdm.scripts", "taskipy.tasks", "pixi.tasks", "rye.scripts")
_KEPT_CHARACTERS = 300
_ALIKE = 0.6


@lru_cache(maxsize=1 << 12)
def runner_of(path: str) -> tuple[Runner, str] | None:
    """What reads this file, and the folder in which its scripts are run."""
    if not re.search(r"(?i)package\.json|make|just|mise|pyproject|\.mk", path):
        return None
    found = _FILE.fullmatch(path)
    if not found:
        return None
    runner = next(name for name in _FILES if found[name])
    is_included = path.endswith((".mk", ".just"))
    return runner, "" if is_included else posixpath.dirname(found[1] or "")


def scripts_in(path: str, data: bytes) -> Scripts | None:
    """None if the file does not parse, as in the middle of a merge."""
    runner = runner_of(path)
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    try:
        found = _read(runner[0], path, text) if runner else {}
    except (ValueError, RecursionError):
        return None
    return {name: " ".join(str(body).split())[:_KEPT_CHARACTERS] for name, body in found.items()}


def removed_scripts(old: Scripts, new: Scripts) -> dict[str, str]:
    """Each with the added name that runs the same, or nearly. Empty if there is no single one."""
    removed = {}
    for name in old.keys() - new.keys():
        added = {other: _likeness(old[name], new[other]) for other in new.keys() - old.keys()}
        best = max((*added.values(), _ALIKE))
        closest = [other for other, likeness in added.items() if likeness == best]
        removed[name] = closest[0] if len(closest) == 1 else ""
    return removed


def _likeness(one: str, other: str) -> float:
    """By words, since `vitest run` and `eslint src` share many letters."""
    return SequenceMatcher(None, one.split(), other.split()).ratio() if one else 0


def _read(runner: Runner, path: str, text: str) -> dict[str, Any]:
    if runner == "npm":
        return _table(json.loads(text), "scripts")
    if runner == "make":
        rules = _MAKE_RULE.findall(text.replace("\\\n", " "))
        return {name: body for names, body in rules for name in names.split()}
    if runner == "just":
        return {alias or name: body for alias, name, body in _JUST_RECIPE.findall(text)}
    if task := _MISE_TASK_FILE.search(path):
        return {task[1].replace("/", ":").removesuffix(":_default"): text}
    settings = tomllib.loads(text)
    if runner == "mise":
        tasks = _table(settings, "tasks")
        aliases = ((t.get("alias", []), name) for name, t in tasks.items() if isinstance(t, dict))
        return {a: name for x, name in aliases for a in (x if isinstance(x, list) else [x])} | tasks
    tables = [_table(env, "scripts") for env in _table(settings, "tool.hatch.envs").values()]
    tables += [_table(settings, f"tool.{keys}") for keys in _PYTHON_TASKS]
    programs = (item for keys in _PYTHON_PROGRAMS for item in _table(settings, keys).items())
    tables.append({PROGRAM + name: body for name, body in programs})
    return {name: body for table in tables for name, body in table.items()}


def _table(value: object, keys: str) -> dict[str, Any]:
    for key in keys.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
