"""What hooks leave in the book's git directory: sessions to learn from, and their last faults."""

import json
import os
import sys
import time
import zlib
from collections.abc import Mapping
from pathlib import Path

from skillbook.errors import NotFoundError, SkillbookError
from skillbook.files import write_atomically
from skillbook.git.repository import find_repository

HOOKS_VARIABLE = "SKILLBOOK_HOOKS"
"""`off` makes every hook return at once. Whatever skillbook itself starts gets that."""

_IDLE_SECONDS = 30 * 60
_MOST_ATTEMPTS = 3
_SECONDS_KEPT = 7 * 86_400


def hooks_are_off() -> bool:
    return os.environ.get(HOOKS_VARIABLE, "").lower() in ("off", "0", "false", "no")


class QueuedSession:
    """A session. Each event is a new file, so that finishing one never loses a later one."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files
        self._fields = _read(files[-1])
        transcript = self._fields.get("transcript")
        self.transcript = Path(str(transcript)) if transcript else None
        self.session = str(self._fields.get("session", ""))
        """The agent's ID for it, which names its log."""
        self.agent = str(self._fields.get("agent", "agent"))
        self.namespace = str(self._fields.get("namespace") or "") or None
        if self._fields.get("state") == "no-outcome":  # An older skillbook could not learn these.
            self._fields |= {"state": "new", "attempts": 0}
        self.state = str(self._fields.get("state", "new" if self._fields else "damaged"))
        """`new`, `failed`, `no-transcript` or `damaged`."""
        self.reason = str(self._fields.get("reason", ""))
        self.attempts = int(str(self._fields.get("attempts", 0)))
        self.age = time.time() - int(files[-1].stem.partition("-")[2]) / 1e9

    @property
    def is_due(self) -> bool:
        """For the worker. A session that never ended, as after a crash, is due once it is idle."""
        over = bool(self._fields.get("ended")) or self.age > _IDLE_SECONDS
        return over and self.attempts < _MOST_ATTEMPTS

    def keep(self, state: str, reason: str) -> None:
        changes = {"state": state, "reason": reason, "attempts": self.attempts + 1}
        _write(self.files[-1], {**self._fields, **changes})

    def remove(self) -> None:
        for file in self.files:
            file.unlink(missing_ok=True)


class HookState:
    def __init__(self, book: Path) -> None:
        if not (repository := find_repository(book)):
            raise NotFoundError(f"{book} is in no git repository; run `git init` there and commit")
        self.book = book
        self.repository = repository
        # In the directory that worktrees share, so that removing a worktree loses no session.
        inner = book.relative_to(repository.work_tree).as_posix()
        name = "hooks" if inner == "." else f"hooks-{_key(inner)}"
        self.folder = repository.common_dir / "skillbook" / name

    def add(
        self,
        transcript: Path | None,
        agent: str,
        namespace: str | None,
        *,
        ended: bool,
        session: str = "",
    ) -> None:
        key, queue = _key(str(transcript or session)), self.folder / "queue"
        earlier = [name for name in _names(queue) if name.startswith(key)]
        fields = {"transcript": str(transcript or ""), "agent": agent, "namespace": namespace}
        _write(
            queue / f"{key}-{time.time_ns():020}.json",
            {**fields, "session": session, "ended": ended},
        )
        for name in earlier:
            (queue / name).unlink(missing_ok=True)

    def queued(self) -> list[QueuedSession]:
        """Oldest first."""
        sessions: dict[str, list[Path]] = {}
        for name in _names(self.folder / "queue"):
            key, _, moment = name.removesuffix(".json").partition("-")
            if moment.isdecimal():
                sessions.setdefault(key, []).append(self.folder / "queue" / name)
        return sorted(map(QueuedSession, sessions.values()), key=lambda session: -session.age)

    def log_file(self, session: str) -> str | None:
        """None if the agent names no session, since its events cannot then be told apart."""
        return f"{self.folder}/sessions/{_key(session)}.jsonl" if session else None

    def index_file(self, agent: str, namespace: str | None, checkout: str = "") -> str:
        """One for each worktree of the book and of the project, and for each agent's scope."""
        return f"{self.folder}/indexes/{_key(repr((str(self.book), agent, namespace, checkout)))}"

    def clean_up(self) -> None:
        """Delete the logs, indexes and marks that a week has not touched, unless they wait."""
        waiting = {Path(self.log_file(queued.session) or "") for queued in self.queued()}
        for pattern in ("sessions/*", "indexes/*", "learn-early-*"):
            for file in set(self.folder.glob(pattern)) - waiting:
                try:
                    if file.stat().st_mtime < time.time() - _SECONDS_KEPT:
                        file.unlink()
                except OSError:  # Another hook has deleted it, or has it open.
                    continue

    def mark_learn_early(self, session: str) -> None:
        """Have a session learned when its turn ends, without waiting for its own end."""
        _write(self.folder / f"learn-early-{_key(session)}", {})

    def take_learn_early(self, session: str) -> bool:
        """Whether the session was marked so. The mark is removed."""
        mark = self.folder / f"learn-early-{_key(session)}"
        if was_set := mark.exists():
            mark.unlink(missing_ok=True)
        return was_set

    def note_hook(self, agent: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / f"ran-{_key(agent)}").touch()

    def last_hook(self, agent: str) -> str | None:
        """When a hook of this agent last ran."""
        mark = self.folder / f"ran-{_key(agent)}"
        return _moment(mark.stat().st_mtime) if mark.exists() else None

    def note_failure(self, step: str, error: Exception | str) -> None:
        text = str(error) if isinstance(error, str | SkillbookError | OSError) else repr(error)
        _write(self._failure(step), {"at": _moment(time.time()), "step": step, "error": text})

    def clear_failure(self, step: str) -> None:
        self._failure(step).unlink(missing_ok=True)

    def failures(self) -> list[dict[str, str]]:
        """The steps that failed when they last ran, latest first."""
        names = (name for name in _names(self.folder) if name.startswith("failed-"))
        notes = filter(None, (_read(self.folder / name) for name in names))
        found = [{key: str(note.get(key)) for key in ("at", "step", "error")} for note in notes]
        return sorted(found, key=lambda note: note["at"], reverse=True)

    def start_worker(self, job: str, folder: Path | None = None) -> None:
        """It shares no stream or process group with the hook, so the agent does not wait for it."""
        import subprocess

        flags, places = 0, filter(None, (self.book, folder))
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        subprocess.Popen(
            # -P: a project's own `json.py` or `skillbook/` must not be imported.
            [sys.executable, "-P", "-m", "skillbook.agents.hooks.worker", job, *map(str, places)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=self.book,
            env={**os.environ, HOOKS_VARIABLE: "off"},
            start_new_session=True,
            creationflags=flags,
        )

    def _failure(self, step: str) -> Path:
        return self.folder / f"failed-{_key(step)}.json"


def _key(text: str) -> str:
    # Importing hashlib would cost the end hook a tenth of its time.
    data = text.encode(errors="surrogatepass")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def _moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _names(folder: Path) -> list[str]:
    names = os.listdir(folder) if folder.is_dir() else []
    return sorted(name for name in names if name.endswith(".json"))


def _read(file: Path) -> dict[str, object]:
    try:
        fields = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _write(file: Path, fields: Mapping[str, object]) -> None:
    write_atomically(file, json.dumps(fields).encode())
