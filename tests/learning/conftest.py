import os
import shlex
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.learning.fake_server import FakeServer


@pytest.fixture
def waits(monkeypatch):
    """The pauses between retries, which are noted and not slept."""
    from skillbook.learning.llm import model

    noted = []
    monkeypatch.setattr(model, "time", SimpleNamespace(sleep=noted.append))
    return noted


@pytest.fixture
def server(monkeypatch, waits):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    fake = FakeServer()
    yield fake
    fake.close()


@pytest.fixture
def script(tmp_path):
    """`script(source)` gives a shell command that runs that Python."""

    def save(source, name="script.py"):
        (tmp_path / name).write_text(source)
        words = [sys.executable, "-S", str(tmp_path / name)]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)

    return save


@pytest.fixture
def configure(book):
    def append(text):
        with (book.path / "skillbook.toml").open("a") as file:
            file.write(f"\n{text}\n")

    return append
