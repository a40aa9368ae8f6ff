"""An agent may run several of our hooks for one event, and only one of them must answer.

The agent's own hooks come before Claude Code's, which Cursor and Copilot also run, and a project's
come before the user's.
"""

import json
import os
import re
from pathlib import Path

from skillbook.agents.hooks.event import HookEvent
from skillbook.errors import NotFoundError
from skillbook.git.repository import find_repository

PROJECT_HOOKS = {
    "claude-code": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".github/hooks/skillbook.json",
    "opencode": ".opencode/plugins/skillbook.js",
}


def another_hook_answers(event: HookEvent) -> bool:
    """It goes by the config files, since a teammate may have committed them."""
    others = (other for file in _files_ahead(event) for other in _hooks_in(file, event))
    return any(_same_book(other, event) for other in others)


def reads_main_checkout(agent: str, worktree: Path) -> bool:
    """Whether the agent, in a linked worktree, runs the hooks of the main checkout."""
    return agent == "claude-code" or (agent == "codex" and (worktree / ".codex").is_dir())


def _files_ahead(event: HookEvent) -> list[Path]:
    borrowed = event.agent != event.installed_for
    if event.agent not in PROJECT_HOOKS or not (borrowed or event.user_wide):
        return []
    repository = find_repository(event.folder)
    top = repository.work_tree if repository else event.folder
    files = [top / PROJECT_HOOKS[event.agent]]
    if repository and reads_main_checkout(event.agent, top):
        files.append(repository.main_work_tree / PROJECT_HOOKS[event.agent])
    if borrowed and event.user_wide:
        files.append(top / PROJECT_HOOKS[event.installed_for])
    if borrowed and event.agent == "cursor":
        files.append(Path.home() / ".cursor/hooks.json")
    elif borrowed:
        home = Path(os.environ.get("COPILOT_HOME") or "~/.copilot").expanduser()
        files.append(home / "hooks/skillbook.json")
    return files


def _hooks_in(file: Path, event: HookEvent) -> list[HookEvent]:
    """Those for the same event, but for this very hook."""
    if not file.is_file():
        return []
    import shlex

    text = file.read_text(encoding="utf-8", errors="replace")
    ends = re.findall(rf' hook ({event.name} --agent (?:[^"\\\n]|\\.)*)"', text)
    try:
        hooks = [HookEvent(shlex.split(json.loads(f'"{end}"')), event.sent) for end in ends]
    except ValueError:
        return []
    itself = (event.installed_for, event.user_wide)
    return [hook for hook in hooks if (hook.installed_for, hook.user_wide) != itself]


def _same_book(other: HookEvent, event: HookEvent) -> bool:
    try:
        return other.named_book == event.named_book or other.find_book() == event.find_book()
    except NotFoundError:
        return False
