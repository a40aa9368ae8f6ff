import hashlib
import json
import re
import subprocess

import pytest

from skillbook.learning.traces.saved import SAVING_AGENTS, saved_transcripts

HOMES = (
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "COPILOT_HOME",
    "PI_CODING_AGENT_DIR",
)


@pytest.fixture
def saves(tmp_path, monkeypatch):
    for variable in HOMES:
        monkeypatch.setenv(variable, str(tmp_path / "saves"))
    return tmp_path / "saves"


def save(saves, agent, folder, day):
    cwd, at = str(folder), f"2026-01-{day:02}T10:00:00.000Z"
    name = re.sub("[^A-Za-z0-9]", "-", cwd)
    path, line = {
        "claude-code": (f"projects/{name}/s.jsonl", {"cwd": cwd}),
        "codex": (f"sessions/2026/rollout-{name}.jsonl", {"payload": {"cwd": cwd}}),
        "gemini": (f".gemini/tmp/{name}/chats/session-1.jsonl", {"startTime": at}),
        "copilot": (f"session-state/{name}/events.jsonl", {"data": {"context": {"cwd": cwd}}}),
        "pi": (f"sessions/{name}/s.jsonl", {"cwd": cwd}),
    }[agent]
    (saves / path).parent.mkdir(parents=True, exist_ok=True)
    if agent == "gemini":
        (saves / path).parent.with_name(".project_root").write_text(cwd)
    else:
        line["timestamp"] = at
    (saves / path).write_text(json.dumps(line))
    return saves / path


@pytest.mark.parametrize("agent", SAVING_AGENTS)
def test_the_sessions_of_every_worktree_are_found_oldest_first(tmp_path, saves, agent):
    top = tmp_path.resolve()
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", "-C", top / "app"]
    (top / "app").mkdir()
    for command in ("init", "commit --allow-empty -m start", "worktree add ../feature"):
        subprocess.run([*git, *command.split()], check=True, capture_output=True)
    days = {"app": 3, "app/web": 1, "app-old": 4, "feature": 2}
    saved = {name: save(saves, agent, top / name, day) for name, day in days.items()}
    for start in ("app", "feature"):
        found = saved_transcripts(agent, top / start)
        assert found == [saved["app/web"], saved["feature"], saved["app"]]


def test_an_older_gemini_folder_is_found_by_the_hash_of_the_project(tmp_path, saves):
    digest = hashlib.sha256(str(tmp_path.resolve()).encode()).hexdigest()
    chat = saves / ".gemini/tmp" / digest / "chats/session-1.json"
    chat.parent.mkdir(parents=True)
    chat.write_text("{}")
    assert saved_transcripts("gemini", tmp_path) == [chat]
