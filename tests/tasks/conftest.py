import pytest


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("PYDANTIC_AI_NO_BANNER", "1")
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


@pytest.fixture
def commits(book, git):
    """`commits()` gives the number that the book has had since it was last called."""
    counts = [int(git(book.path, "rev-list", "--count", "HEAD"))]

    def since():
        counts.append(int(git(book.path, "rev-list", "--count", "HEAD")))
        return counts[-1] - counts[-2]

    return since
