"""An agent may run several of our hooks for one event, and only one of them must answer.

The agent's own hooks come before Claude Code's, which Cursor and Copilot also run, and a project's
come before the user's.
"""

import json
import os
import re

from skillbook.agents.hooks.event import HookEvent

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


def _files_ahead(event: HookEvent) -> list[str]:
    borrowed = event.agent != event.installed_for
    if event.agent not in PROJECT_HOOKS or not (borrowed or event.user_wide):
        return []
    top = _project_top(event.cwd)
    files = [os.path.join(top, PROJECT_HOOKS[event.agent])]
    if borrowed and event.user_wide:
        files.append(os.path.join(top, PROJECT_HOOKS[event.installed_for]))
    if borrowed and event.agent == "cursor":
        files.append(os.path.expanduser("~/.cursor/hooks.json"))
    elif borrowed:
        home = os.path.expanduser(os.environ.get("COPILOT_HOME") or "~/.copilot")
        files.append(os.path.join(home, "hooks", "skillbook.json"))
    return files


def _project_top(start: str) -> str:
    folder = start
    while not any(os.path.exists(os.path.join(folder, name)) for name in (".git", ".skillbook")):
        if folder == (folder := os.path.dirname(folder)):
            return start
    return folder


def _hooks_in(path: str, event: HookEvent) -> list[HookEvent]:
    """Those for the same event, but for this very hook."""
    if not os.path.isfile(path):
        return []
    import shlex

    with open(path, encoding="utf-8", errors="replace") as file:
        ends = re.findall(rf' hook ({event.name} --agent (?:[^"\\\n]|\\.)*)"', file.read())
    try:
        hooks = [HookEvent(shlex.split(json.loads(f'"{end}"')), event.sent) for end in ends]
    except ValueError:
        return []
    itself = (event.installed_for, event.user_wide)
    return [hook for hook in hooks if (hook.installed_for, hook.user_wide) != itself]


def _same_book(other: HookEvent, event: HookEvent) -> bool:
    from skillbook.errors import NotFoundError

    try:
        return other.named_book == event.named_book or other.find_book() == event.find_book()
    except NotFoundError:
        return False
