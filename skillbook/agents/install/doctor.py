"""What is installed, what is queued, what failed last, and how to fix it. It changes nothing."""

import contextlib
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from skillbook.agents.hooks.duplicates import reads_main_checkout
from skillbook.agents.hooks.queue import MODEL_STEP, queue_note
from skillbook.agents.hooks.state import HookState, hooks_are_off
from skillbook.agents.hosts import HOSTS, Host
from skillbook.agents.install import entries, gateway
from skillbook.agents.install.agent_setup import AgentSetup
from skillbook.agents.install.commands import book_in, words_of
from skillbook.agents.install.config_file import ConfigFile
from skillbook.agents.install.permissions import tool_permission
from skillbook.agents.install.target import InstallTarget
from skillbook.book import Book
from skillbook.curation.budget import budget_warning
from skillbook.errors import NotFoundError, SkillbookError
from skillbook.learning.llm.status import ModelStatus, model_status
from skillbook.links import folders as links
from skillbook.store.locate import find_book
from skillbook.store.store import Store
from skillbook.store.uncommitted import left_behind
from skillbook.tasks.queue import TaskQueue
from skillbook.tools.outbox import waiting


class Problem(NamedTuple):
    problem: str
    remedy: str


@dataclass(slots=True)
class InstalledAgent:
    agent: str
    scope: str
    server: bool
    hooks: list[str]
    gateway: bool
    links: list[str] = field(default_factory=list)
    last_hook: str | None = None
    tools_permitted: bool = False


@dataclass(slots=True)
class DoctorReport:
    book: Path | None = None
    agents: list[InstalledAgent] = field(default_factory=list)
    queue: dict[str, int] = field(default_factory=dict)
    last_failure: dict[str, str] | None = None
    model: ModelStatus | None = None
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        problems = [problem._asdict() for problem in self.problems]
        return {"ok": not problems, **asdict(self), "problems": problems}


def examine(folder: Path, named_book: Path | None) -> DoctorReport:
    project, user = InstallTarget.project(folder), InstallTarget.user()
    targets = [user] if project.top == user.top else [project, user]
    checkup = DoctorReport(_book(targets, named_book))
    for target in targets:
        for host in HOSTS.values():
            try:
                _examine_agent(checkup, target, host)
            except (SkillbookError, OSError) as error:
                if host.name in target.manifest().agents:
                    checkup.problems.append(Problem(str(error), "fix that file"))
    checkup.notes += _worktree_notes(project, {installed.agent for installed in checkup.agents})
    if not (checkup.agents or checkup.notes):
        checkup.notes.append(
            "No agent is set up here. Run `skillbook install AGENT` to set one up."
        )
    if hooks_are_off():
        checkup.notes.append("SKILLBOOK_HOOKS is off, so hooks that inherit it do nothing.")
    if checkup.book:
        try:
            _examine_book(checkup, Book.open(checkup.book))
            _examine_contents(checkup, Store(checkup.book))
        except SkillbookError as error:
            checkup.problems.append(Problem(str(error), "fix the book"))
    return checkup


def _worktree_notes(project: InstallTarget, installed: set[str]) -> Iterator[str]:
    """A new worktree lacks the files that `install` keeps out of git."""
    if not project.repository:
        return
    main = InstallTarget.project(project.repository.main_work_tree)
    for name in main.manifest().agents if main.top != project.top else ():
        if name in HOSTS and name not in installed:
            has = "runs its hooks" if reads_main_checkout(name, project.top) else "has no hooks"
            yield (
                f"{HOSTS[name].title} is set up in {main.top}, and {has} in this worktree. For all "
                f"of it, run `skillbook install {name}` here, or with --user for every worktree."
            )


def _book(targets: list[InstallTarget], named: Path | None) -> Path | None:
    if named or os.environ.get("SKILLBOOK_BOOK"):
        return find_book(named)
    in_project, *for_user = ([each.book for each in s.manifest().agents.values()] for s in targets)
    for candidate in (*in_project, None, *(book for books in for_user for book in books)):
        with contextlib.suppress(NotFoundError):
            return find_book(candidate)
    return None


def _examine_agent(checkup: DoctorReport, target: InstallTarget, host: Host) -> None:
    setup = AgentSetup(target, host)
    places, hooks = setup.places, setup.hook_commands()
    servers = [entries.server_command(setup.files[p.path], p) for p in places.servers]
    registered = any(words is not None for words in servers)
    if not (registered or hooks or host.name in setup.manifest.agents):
        return
    events = list(dict.fromkeys(host.hook_events[event] for event in hooks))
    installed = InstalledAgent(
        host.name, target.scope, None not in servers, events, gateway.is_present(places.skills)
    )
    checkup.agents.append(installed)
    store = setup.installed_store()
    if store and (linked := links.linked_folder(store, places.skills)):
        installed.links = sorted(linked.present(store))
    if book := store.root if store else checkup.book:
        installed.last_hook = HookState(book).last_hook(host.name) if hooks else None
    again = f"run `skillbook install {host.name}{' --user' * target.user_wide}`"
    if permission := tool_permission(setup):
        installed.tools_permitted = permission.is_given
        if setup.server_words() and not permission.is_given:
            checkup.notes.append(f"{host.title} asks before each of skillbook's tools; {again}.")
    faults = [*_missing(setup, installed, store), *_broken(setup), *_stale(setup, store)]
    prefix = f"{host.name} ({target.scope}): "
    checkup.problems += [Problem(prefix + fault, again) for fault in dict.fromkeys(faults)]
    if _switched_off(setup.hooks_file):
        fault = f"{target.shown(places.hooks)} switches all hooks off"
        checkup.problems.append(Problem(prefix + fault, "remove that setting"))
    elif hooks and not installed.last_hook:
        checkup.notes.append(f"No hook has run yet. Start {host.title}; {host.next_step}.")


def _missing(setup: AgentSetup, installed: InstalledAgent, store: Store | None) -> Iterator[str]:
    if not installed.server:
        yield "the MCP server is not registered"
    hooks = setup.hook_commands()
    if absent := [event for event in setup.host.hook_events if event not in hooks]:
        yield f"there is no hook for {', '.join(absent)}"
    elif setup.hooks_file.changed:
        yield "the plugin is out of date"
    for place in setup.places.servers if setup.server_words() else ():
        for keys in entries.missing_settings(setup.files[place.path], place):
            yield f"the setting `{keys[-1]}` is missing or out of date"
    skills = setup.places.skills
    excused = gateway.is_foreign(skills) or (store and links.is_inside_book(store, skills))
    if not (gateway.is_current(skills) or (excused and not installed.gateway)):
        yield f"the gateway skill is {'out of date' if installed.gateway else 'missing'}"


def _broken(setup: AgentSetup) -> Iterator[str]:
    for words in (*setup.server_words(), *map(words_of, setup.hook_commands().values())):
        if words and not (shutil.which(words[0]) or "$" in words[0]):
            yield f"the program {words[0]} {'is gone' if '/' in words[0] else 'is not on PATH'}"
        if named := book_in(words, setup.target.top):
            try:
                find_book(named)
            except NotFoundError:
                yield f"there is no book at {named}"


def _stale(setup: AgentSetup, store: Store | None) -> Iterator[str]:
    if store:
        linked = links.linked_folder(store, setup.places.skills)
        wanted = {c.name for c in links.choose(store, store.catalog(), linked)} if linked else None
        if linked is None or wanted != linked.present(store):
            yield "the links do not match the book"


def _switched_off(file: ConfigFile) -> bool:
    return file.get(("disableAllHooks",)) is True or file.get(("hooksConfig", "enabled")) is False


def _examine_book(checkup: DoctorReport, book: Book) -> None:
    hook_state = HookState(book.path)
    sessions = hook_state.queued()
    states = Counter(session.state for session in sessions)
    is_queued = book._store.with_queue() is not book._store and not book.agent
    checkup.queue = {
        "waiting": states["new"] + states["damaged"],
        "failed": states["failed"],
        "no_outcome": 0,  # No session waits for an outcome, but programs may read this key.
        "no_transcript": states["no-transcript"],
        "reports": len(waiting(book)) + len(TaskQueue(book).waiting()),
        "lessons": sum(item.queued for item in book.review()) if is_queued else 0,
    }
    failures = hook_state.failures()
    checkup.last_failure = failures[0] if failures else None
    for session in sessions:
        if session.state == "failed":
            remedy = f"run `skillbook learn --queued`, or to give up delete {session.files[-1]}"
            checkup.problems.append(Problem(f"a session was not learned: {session.reason}", remedy))
    for failure in failures:
        if "hook" in failure["step"] or "worker" in failure["step"]:
            fault = f"{failure['step']} failed: {failure['error']}"
            checkup.problems.append(
                Problem(fault, "fix the cause; this note goes away once the step succeeds")
            )
    for name in {each.name for each in book._store.layout.config.includes} - book.layers.keys():
        fault = f"this clone has no copy of the included book {name}"
        checkup.problems.append(Problem(fault, "run `skillbook include`"))
    checkup.model = model_status(book.path)
    _examine_model(checkup, checkup.model, failures)
    if why := book._reader.resources.why_words_only():
        checkup.notes.append(f"{why} Until then, lessons are compared by their words.")
    if note := queue_note(book):
        checkup.notes.append(note)
    elif checkup.queue["waiting"]:
        checkup.notes.append(
            "Sessions are learned as they end, or now by `skillbook learn --queued`."
        )


def _examine_contents(checkup: DoctorReport, store: Store) -> None:
    skills = (entry.skill for entry in store.catalog().entries.values())
    warnings = [budget_warning(skills, store.layout.config.policy)]
    if store.repository:
        warnings += left_behind(store.git, store.layout)
    checkup.notes += (f"{text[0].upper()}{text[1:]}." for text in warnings if text)


def _examine_model(
    checkup: DoctorReport, model: ModelStatus, failures: list[dict[str, str]]
) -> None:
    refusal = next((each["error"] for each in failures if each["step"] == MODEL_STEP), None)
    if cause := model.problem or (model.name and refusal):
        remedy = "do that, and then run `skillbook learn --queued`. The sessions stay queued."
        checkup.problems.append(Problem(f"the model cannot be used: {cause}", remedy))
    if model.cap_is_reached:
        checkup.notes.append(
            "Hooks have reached today's cap, so sessions wait for tomorrow. `skillbook learn "
            "--queued` has no cap, and `skillbook install AGENT --daily-tokens N` changes it."
        )
