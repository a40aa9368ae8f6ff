"""Read and write `skillbook.toml`."""

import json
import logging
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from skillbook.domain.naming import is_valid_name, section_name
from skillbook.domain.policy import Policy
from skillbook.domain.skill import PERSONAL, PROJECT
from skillbook.errors import InvalidError

FORMAT = 1

_POLICY_DEFAULTS = {setting.name: setting.default for setting in fields(Policy)}
_KNOWN = {
    "format",
    "trunk",
    "skills",
    "data",
    "in_tree",
    "policy",
    "templates",
    "lint",
    "sync",
    "models",
    "include",
}


@dataclass(frozen=True, slots=True)
class Template:
    body: str | None = None
    headings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Include:
    """Another book that this one reads, as it was at one commit."""

    name: str
    source: str
    commit: str
    branch: str | None = None
    """The branch or tag that an update follows, if it is not the source's default."""


@dataclass(frozen=True, slots=True)
class Config:
    trunk: str = "main"
    skills: tuple[str, ...] = ("skills",)
    """Folders of live skills. New skills go in the first."""
    data: str = "."
    """The folder that holds `evidence/`, `inbox/` and the like."""
    in_tree: bool = False
    """The book shares its repository with a project."""
    policy: Policy = field(default_factory=Policy)
    templates: dict[str, Template] = field(default_factory=dict)
    lint_disable: tuple[str, ...] = ()
    sync_branch: str | None = None
    """The remote branch that the trunk syncs with, if its name differs."""
    models: dict[str, Any] = field(default_factory=dict)
    embedder: str | None = None
    includes: tuple[Include, ...] = ()

    def is_trunk(self, branch: str | None) -> bool:
        """A clone of a spare branch has the trunk under that branch's name."""
        return branch == self.trunk or bool(branch and branch == self.sync_branch)


class ConfigError(InvalidError):
    """`fault` is what follows the file's name in the message."""

    def __init__(self, path: Path, fault: str, line: int = 1) -> None:
        super().__init__(f"{path} {fault}")
        self.fault, self.line = fault, line


def load_config(path: Path) -> Config:
    try:
        return _config(tomllib.loads(path.read_text(encoding="utf-8-sig")), path)
    except UnicodeDecodeError:
        raise ConfigError(path, "is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        fault = f"is not valid TOML ({error}); correct that line"
        if b"\n=======" in path.read_bytes():
            fault = (
                "has a merge conflict; keep the settings that you want, `git add` it, "
                "and run `skillbook merge`"
            )
        line = re.search(r"\(at line (\d+)", str(error))  # An attribute only from Python 3.14.
        raise ConfigError(path, fault, int(line[1]) if line else 1) from None
    except ValueError as error:
        raise InvalidError(f"{path}: {error}") from None


def config_text(config: Config) -> str:
    skills = config.skills[0] if len(config.skills) == 1 else list(config.skills)
    data = "" if config.data == "." else f"data = {_toml(config.data)}\n"
    data += "in_tree = true\n" * config.in_tree
    policy = config.policy
    return f"""\
format = {FORMAT}
trunk = {_toml(config.trunk)}
skills = {_toml(skills)}
{data}
[policy]
# "held": only what the gate holds waits for a person. "all": every new or changed text does.
review = "{policy.review}"
# Separate tasks that must find a skill helpful before it is verified.
verify_after = {policy.verify_after}
# Harmful votes that dispute a skill, if they also outnumber the helpful ones.
dispute_after = {policy.dispute_after}
# The share of a skill's words that an agent's edit may drop without review.
max_drop = {policy.max_drop}
# Tokens that the live lessons may take together; `skillbook refine` enforces it.
budget = {policy.budget}
# When refine runs: "manual", "over-budget", or "always" (after each delta that brings in text).
refine = "{policy.refine}"
# Run this repository's commit hooks on the book's commits.
run_hooks = {_toml(policy.run_hooks)}
# Commit the task text of runs that were captured from an agent's sessions.
keep_task_text = {_toml(policy.keep_task_text)}
"""


def is_default_for(settings: bytes, other: bytes) -> bool:
    """Whether `settings` are just as `init` wrote them, for the same folders as `other`."""
    try:
        mine, theirs = (
            _config(tomllib.loads(data.decode("utf-8-sig")), Path("skillbook.toml"))
            for data in (settings, other)
        )
    except ValueError:
        return False
    return mine == Config(mine.trunk, theirs.skills, theirs.data, theirs.in_tree)


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _config(settings: dict[str, Any], path: Path) -> Config:
    version = settings.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise ValueError(
            f"this book has format {version}, and this skillbook reads up to {FORMAT}; "
            "upgrade skillbook"
        )
    if version is not None and not isinstance(version, int | float):
        raise ValueError(f"format must be a number; write `format = {FORMAT}`, with no quotes")
    if version != FORMAT:
        raise ValueError(
            f"it does not say which format the book has; put `format = {FORMAT}` first"
        )
    policy = _value(settings, "policy", {}) | {
        key: value for key, value in settings.items() if key in _POLICY_DEFAULTS
    }
    unknown = ({*settings} - _KNOWN | {*policy}) - {*_POLICY_DEFAULTS}
    for table, known in (("lint", "disable"), ("sync", "branch")):
        unknown |= {f"{table}.{key}" for key in _value(settings, table, {}) if key != known}
    for key in sorted(unknown):
        logging.getLogger("skillbook").warning(
            "%s: %r is not a setting and has no effect; check its spelling", path, key
        )
    if not (trunk := _value(settings, "trunk", "main").strip()):
        raise ValueError('trunk is empty; name the main branch, as in `trunk = "main"`')
    return Config(
        trunk=trunk,
        skills=tuple(map(_folder, _strings(settings, "skills"))) or ("skills",),
        data=_folder(_value(settings, "data", ".")),
        in_tree=_value(settings, "in_tree", False),
        policy=_policy(policy),
        templates={
            section_name(section): _template(_value(settings["templates"], section, {}))
            for section in _value(settings, "templates", {})
        },
        lint_disable=_strings(_value(settings, "lint", {}), "disable"),
        sync_branch=_value(_value(settings, "sync", {}), "branch", "") or None,
        models=_value(settings, "models", {}),
        embedder=_value(_value(settings, "models", {}), "embedder", "") or None,
        includes=tuple(_includes(settings.get("include", {}), path)),
    )


def is_include_name(name: str) -> bool:
    return is_valid_name(name) and name not in (PROJECT, PERSONAL)


def _includes(tables: Any, path: Path) -> Iterator[Include]:
    """A mistake here costs only that book, so it is a warning."""
    for name, table in tables.items() if isinstance(tables, dict) else [("", None)]:
        given = table if isinstance(table, dict) else {}
        source, commit, branch = (str(given.get(key, "")) for key in ("source", "commit", "branch"))
        if is_include_name(name) and source and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", commit):
            yield Include(name, source, commit, branch or None)
        else:
            logging.getLogger("skillbook").warning(
                "%s: [include.%s] is left out, because it needs a lower-case name, a source and a "
                "full commit ID; delete it, and run `skillbook include SOURCE`",
                *(path, name or "NAME"),
            )


def _policy(table: dict[str, Any]) -> Policy:
    values = {key: _value(table, key, default) for key, default in _POLICY_DEFAULTS.items()}
    policy = Policy(**values | {key: values[key].lower() for key in ("review", "refine")})
    if policy.refine not in ("manual", "over-budget", "always"):
        raise ValueError(f'refine is {policy.refine!r}; use "manual", "over-budget" or "always"')
    if policy.review not in ("held", "all"):
        raise ValueError(f'review is {policy.review!r}; set it to "held" or "all"')
    if (
        min(policy.verify_after, policy.dispute_after, policy.budget) < 1
        or not 0 <= policy.max_drop <= 1
    ):
        raise ValueError(
            "verify_after, dispute_after and budget must be over 0, and max_drop 0 to 1"
        )
    return policy


def _template(table: dict[str, Any]) -> Template:
    body = _value(table, "body", "")
    if body and "{content}" not in body:
        raise ValueError("a template's body has no place for the lesson; put {content} in it")
    headings = tuple(heading.lstrip("# ") for heading in _strings(table, "headings"))
    return Template(body or None, headings)


def _value(table: dict[str, Any], key: str, default: Any) -> Any:
    value = table.get(key, default)
    if type(value) is not type(default) and (type(value), type(default)) != (int, float):
        example = "a table" if default == {} else f"a value like {_toml(default or 'text')}"
        example = "true or false" if isinstance(default, bool) else example
        raise ValueError(f"{key} has the wrong type; give it {example}")
    return value


def _strings(table: dict[str, Any], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise ValueError(f"{key} has the wrong type; give it a string or a list of strings")
    return tuple(values)


def _folder(text: str) -> str:
    path = PurePosixPath(text.replace("\\", "/"))
    if PureWindowsPath(text).anchor or {"..", ".git"} & {part.lower() for part in path.parts}:
        raise ValueError(f"the folder {text!r} is outside the book; give a path inside it")
    return path.as_posix()
