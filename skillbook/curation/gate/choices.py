"""Spot two lessons that choose different tools for one job, such as "Use npm" and "Use pnpm".

They share no word and negate nothing, and an embedding puts them no closer than any two tools.
"""

from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise

from skillbook.curation.gate.contradiction import CONDITIONS, NEGATIONS, clauses_of
from skillbook.domain.wording import content_words

# A project uses one of each line.
_ALTERNATIVES = """\
npm pnpm yarn bun
pip uv poetry pipenv pdm conda
pytest unittest
jest vitest mocha
rspec minitest
maven gradle
black yapf autopep8
prettier biome
webpack vite parcel
docker podman
terraform opentofu
postgres mysql
tabs spaces"""
_JOBS = {tool: line for line in _ALTERNATIVES.splitlines() for tool in content_words(line)}
_CHOOSING = ("use", "using", "prefer")
_RUNNING = ("run", "with", "via", "through")
_PLAIN_WORDS = ("tab", "space", "black", "parcel")  # As in "a path with spaces".
_PURPOSE = ("for", "to", "as")

Choices = Mapping[Hashable, str]


@lru_cache(maxsize=2048)
def choices_in(text: str) -> Choices:
    """The tool for each job. A lesson that gives one job two tools has chosen neither."""
    found: dict[Hashable, set[str]] = {}
    for job, tool in (choice for clause in clauses_of(text) for choice in _choices(clause)):
        found.setdefault(job, set()).add(tool)
    return {job: tools.pop() for job, tools in found.items() if len(tools) == 1}


def choose_differently(one: str, other: str) -> bool:
    theirs = choices_in(other)
    return any(theirs.get(job, tool) != tool for job, tool in choices_in(one).items())


def alternatives_to(text: str) -> str:
    """The names of the tools that could have the jobs which the text gives out."""
    return " ".join(job for job in choices_in(text) if isinstance(job, str))


def _choices(clause: list[str]) -> Iterator[tuple[Hashable, str]]:
    if clause[0] in CONDITIONS:
        return
    words = [word for word in clause if word != "only"]
    for at, (verb, tool) in enumerate(pairwise(words)):
        if verb in NEGATIONS or verb in ("instead", "rather"):
            return
        if tool in _JOBS and (verb in _CHOOSING or (verb in _RUNNING and tool not in _PLAIN_WORDS)):
            yield _JOBS[tool], tool
        if verb in _CHOOSING and len(rest := words[at + 2 :]) > 1 and rest[0] in _PURPOSE:
            yield (*(word for word in words[:at] if word != "always"), *rest), tool
