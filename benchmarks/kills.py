"""Kill each command that writes at random moments: python benchmarks/kills.py [KILLS [MINUTES]]

A kill hits skillbook, the git that it has started, or both. Afterwards the book must be as it was
before or after the command, and the command must work when it is run again. Linux only, since it
finds git's processes in /proc. Exits with 1 if any kill did harm.
"""

import contextlib
import io
import itertools
import json
import logging
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from skillbook import Book
from skillbook.cli.app import run

VICTIMS = ("skillbook", "git", "both")
ENVIRONMENT = {"SKILLBOOK_EMBEDDER": "/no/embedder", "HF_HUB_OFFLINE": "1"}
"""Texts are compared by their words, which is quick and safe to fork."""


def git(folder: Path, *arguments: str, check: bool = True) -> str:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr
    return done.stdout


def use_personal_book_beside(book: Path) -> None:
    os.environ["SKILLBOOK_PERSONAL"] = str(book.parent / "personal")


def skillbook(book: Path, line: str) -> tuple[int, str]:
    use_personal_book_beside(book)
    logger, said = logging.getLogger("skillbook"), io.StringIO()
    handlers, propagate = logger.handlers, logger.propagate
    with contextlib.chdir(book), contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        code = run(shlex.split(line))
    logger.handlers, logger.propagate = handlers, propagate
    return code, said.getvalue()


def must(book: Path, *lines: str) -> None:
    for line in lines:
        code, said = skillbook(book, line)
        assert code == 0, f"`{line}` failed: {said}"


def build_world(world: Path) -> None:
    """A book with one of everything, a branch of it, and input files."""
    book = world / "book"
    book.mkdir(parents=True)
    must(book, "init .", "add 'Add jitter to cache TTLs.' --name jitter")
    must(book, "add 'Quote shell variables.' --name quote", "add 'Rotate logs weekly.' --name logs")
    must(book, "reject logs", "session start one", "feature add login 'Log in' --step Works")
    git(book, "switch", "-c", "work")
    must(book, "update quote --name quoting", "vote jitter helpful", "add 'Store times in UTC.'")
    git(book, "switch", "main")
    git(book, "gc", "--quiet")
    shutil.rmtree(book / ".git/hooks", ignore_errors=True)
    votes = [{"op": "vote", "skill": name, "vote": "helpful"} for name in ("jitter", "quote")]
    (world / "delta.json").write_text(json.dumps([*votes, {"op": "restore", "skill": "logs"}]))
    (world / "rules.md").write_text("- Index foreign keys.\n- Water seedlings in the morning.\n")
    typed = {"role": "user", "content": "remember: pin Docker base images by digest"}
    turns = [typed, {"role": "assistant", "content": "I will."}]
    lines = (json.dumps({"type": t["role"], "sessionId": "s", "message": t}) for t in turns)
    (world / "session.jsonl").write_text("\n".join(lines) + "\n")
    (world / "tasks.jsonl").write_text('{"question": "Say one.", "target": "2"}\n')


def publish(book: Path) -> None:
    git(book, "init", "--bare", "--template=", "../remote.git")
    git(book, "remote", "add", "origin", "../remote.git")
    git(book, "push", "../remote.git", "work:main")


def diverge(book: Path) -> None:
    publish(book)
    must(book, "vote jitter harmful")


def make_company_book(book: Path) -> None:
    (company := book.parent / "company").mkdir()
    must(company, "init .", "add 'Sign every release.'")


def learn_after_publishing(book: Path) -> None:
    publish(book)
    must(book, "sync", "add 'Give each button a label.'")


def add_readme(book: Path, branch: str = "work") -> None:
    git(book, "switch", branch)
    (book / "README.md").write_text(f"From {branch}.\n")
    git(book, "add", "README.md")
    git(book, "commit", "-m", "Add a README")
    git(book, "switch", "main")


def stop_at_conflict(book: Path) -> None:
    must(book, "update quote --name quotes")
    git(book, "merge", "work", check=False)
    assert (book / ".git/MERGE_HEAD").exists()


def edit_by_hand(book: Path, old: str = "TTLs.\n", new: str = "TTLs, of up to a tenth.\n") -> None:
    file = book / "skills/jitter/SKILL.md"
    file.write_text(file.read_text().replace(old, new, 1))


def hold(book: Path) -> str:
    held = Book.open(book).as_agent("bot").update("jitter", "Give each cache entry a long life.")
    assert held.outcome == "held", held
    return held.id or ""


def empty(book: Path) -> None:
    shutil.rmtree(book)
    book.mkdir()


def after(*lines: str) -> Callable[[Path], None]:
    return lambda book: must(book, *lines)


# By name: the command, and what prepares for it. What that returns stands in for `{}`.
COMMANDS: dict[str, tuple[str, Callable[[Path], str | None]]] = {
    "init": ("init .", empty),
    "add": ("add 'Give each button a label.'", after()),
    "update": ("update jitter 'Add random jitter to each TTL.' --name spread", after()),
    "vote": ("vote jitter helpful", after()),
    "approve": ("approve {}", hold),
    "dismiss": ("dismiss {}", hold),
    "reject": ("reject jitter", after()),
    "restore": ("restore logs", after()),
    "undo": ("undo {}", lambda book: Book.open(book).reject("quote").delta),
    "combine": ("combine jitter quote --text 'Add jitter, and quote variables.'", after()),
    "purge": ("purge 'shell variables' --yes", after()),
    "add a personal skill": ("add 'Answer briefly.' --personal", after()),
    "move to a layer": ("update jitter --layer personal", after("init --personal")),
    "include": ("include ../company", make_company_book),
    "apply": ("apply ../delta.json", after()),
    "commit": ("commit", edit_by_hand),
    "import": ("import ../rules.md", after()),
    "learn": ("learn ../session.jsonl --model none", after()),
    "adapt": ("adapt ../tasks.jsonl --generator 'agent:echo 1' --reflector builtin", after()),
    "refine": ("refine --budget 25 --include-new", after()),
    "fast-forward": ("sync", publish),
    "sync": ("sync", diverge),
    "request": ("sync --request", learn_after_publishing),
    "sync with a README": ("sync", lambda book: add_readme(book) or diverge(book)),
    "merge": ("merge work", after("vote jitter harmful")),
    "finish a merge": ("merge", stop_at_conflict),
    "session start": ("session start two", after()),
    "session update": ("session update one --summary Done", after()),
    "feature add": ("feature add logout 'Log out' --step Works", after()),
    "feature update": ("feature update login --category api", after()),
    "feature verify": ("feature verify login 1", after()),
    "feature complete": ("feature complete login", after("feature verify login 1")),
    "state set": ("state set mode fast", after()),
    "state append": ("state append seen one", after()),
    "state increment": ("state increment runs", after()),
    "lint --fix": ("lint --fix", lambda book: edit_by_hand(book, "---", "\ufeff---")),
    "export": ("export -o ../book.zip", after()),
    "install": ("install codex", after()),
    "uninstall": ("uninstall codex", after("install codex")),
}


def contents(path: Path) -> object:
    """What a reader finds, without anything random. Reading recovers a killed write."""
    if not (path / "skillbook.toml").exists():
        return None
    use_personal_book_beside(path)
    book = Book.open(path)
    skills = sorted((s.body, s.state, s.helpful, s.harmful) for s in book.list(state="all"))
    records = sum(len(list((path / name).rglob("*.json"))) for name in ("sessions", "features"))
    return skills, len(book.review()), book.state.get(), len(book.runs()), records


def uncommitted(book: Path) -> list[str]:
    """An agent's own files are no part of the book."""
    lines = git(book, "status", "--porcelain").splitlines()
    return [line for line in lines if not line.startswith("?? .")]


def started_by(parent: int) -> Iterator[int]:
    """All that the process has started, except the remote's own git, which stands for a server."""
    with contextlib.suppress(OSError):
        for listing in Path(f"/proc/{parent}/task").glob("*/children"):
            for child in map(int, listing.read_text().split()):
                if b"receive-pack" not in Path(f"/proc/{child}/cmdline").read_bytes():
                    yield from (child, *started_by(child))


def is_running(child: int) -> bool:
    return os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None


@dataclass
class Trial:
    """One command, with what it does when nothing disturbs it."""

    template: Path
    line: str
    before: object
    after: object
    uncommitted: list[str]
    seconds: float

    @classmethod
    def prepare(cls, world: Path, name: str) -> "Trial":
        line, prepare = COMMANDS[name]
        template = shutil.copytree(world, world.with_name(f"for {name}"))
        line = line.format(prepare(template / "book"))
        book = shutil.copytree(template, world.with_name("calm"), symlinks=True) / "book"
        before, started = contents(book), time.monotonic()
        must(book, line)
        seconds = time.monotonic() - started
        trial = cls(template, line, before, contents(book), uncommitted(book), seconds)
        shutil.rmtree(book.parent)
        return trial

    def kill_once(self, victim: str, chance: random.Random) -> None:
        """Try until a kill lands, and raise an AssertionError if it did harm."""
        for attempt in itertools.count():
            place = Path(tempfile.mkdtemp(dir=self.template.parent))
            book = shutil.copytree(self.template, place / "world", symlinks=True) / "book"
            try:
                # Some commands start no git.
                landed, code = self._interrupt(book, "both" if attempt > 3 else victim, chance)
                if landed:
                    return self._check(book, acknowledged=code == 0)
            finally:
                shutil.rmtree(place, ignore_errors=True)
        return None

    def _interrupt(self, book: Path, victim: str, chance: random.Random) -> tuple[bool, int]:
        started = time.monotonic()
        if (child := os.fork()) == 0:
            code = 99
            try:
                code = skillbook(book, self.line)[0]
            finally:
                os._exit(code)
        moment, gits = started + chance.uniform(0, self.seconds), []
        while is_running(child):
            if time.monotonic() >= moment and (victim != "git" or any(started_by(child))):
                os.kill(child, signal.SIGSTOP)
                gits = [] if victim == "skillbook" else list(started_by(child))
                for process in gits:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(process, signal.SIGKILL)
                os.kill(child, signal.SIGCONT if victim == "git" else signal.SIGKILL)
                break
            time.sleep(0.002)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code != 99, "skillbook ended with a traceback"
        if not (code or gits):  # It was too late, so aim earlier.
            self.seconds = time.monotonic() - started
        elif code < 0:
            self.seconds *= 1.03
        return code < 0 or bool(gits), code

    def _check(self, book: Path, *, acknowledged: bool) -> None:
        found = contents(book)
        assert found in (self.before, self.after), f"it was half applied: {found}"
        assert found == self.after or not acknowledged, "an acknowledged change was lost"
        repeatable = self.before == self.after or self.line.startswith(("sync", "merge", "init"))
        must(book, self.line if repeatable or found == self.before else "merge")
        assert contents(book) == self.after, f"it ended differently: {contents(book)}"
        assert uncommitted(book) == self.uncommitted, f"it left {uncommitted(book)}"
        for lock in ("index.lock", "HEAD.lock", "refs/heads/main.lock", "MERGE_HEAD"):
            assert not (book / ".git" / lock).exists(), f"it left {lock}"
        if self.line == "sync":
            published = git(book.parent / "remote.git", "rev-parse", "main")
            assert published == git(book, "rev-parse", "HEAD"), "the remote differs"
        git(book, "fsck", "--connectivity-only", "--no-dangling")


def main(kills: int = 2000, minutes: int = 0) -> int:
    chance, done, harmed = random.Random(1), Counter[str](), 0
    deadline = time.monotonic() + 60 * minutes
    logging.getLogger("skillbook").addHandler(logging.NullHandler())
    with tempfile.TemporaryDirectory(dir="/dev/shm", ignore_cleanup_errors=True) as folder:
        os.environ.update(ENVIRONMENT, HOME=folder)
        Path(folder, ".gitconfig").write_text("[user]\nname = Tester\nemail = t@example.com\n")
        build_world(world := Path(folder, "world"))
        trials = {name: Trial.prepare(world, name) for name in COMMANDS}
        for name in itertools.islice(itertools.cycle(trials), kills):
            if minutes and time.monotonic() > deadline:
                break
            done[victim := chance.choice(VICTIMS)] += 1
            try:
                trials[name].kill_once(victim, chance)
            except Exception as error:
                harmed += 1
                print(f"kill {done.total()}, of {victim} in {name}: {error!r}", flush=True)
            if done.total() % 100 == 0:
                print(f"{done.total()} kills, {harmed} did harm", flush=True)
    print(f"{done.total()} kills in {len(trials)} cases ({dict(done)}); {harmed} did harm")
    return int(harmed > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
