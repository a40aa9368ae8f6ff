"""Find pairs of live skills that seem to contradict or to repeat each other."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from skillbook.curation.gate.choices import choices_in
from skillbook.curation.gate.contradiction import ClaimIndex
from skillbook.domain.actor import Audience, are_shown_together
from skillbook.domain.lesson import without_shared_context
from skillbook.domain.skill import Skill
from skillbook.errors import EmbedderError
from skillbook.store.catalog import CatalogEntry

if TYPE_CHECKING:
    from skillbook.recall.search.embedder import Matrix
    from skillbook.recall.search.vectors import VectorCache

NEAR_COSINE = 0.8
_NEAR_COSINE_OF_WORDS = 0.7

_OPENING_CHARACTERS = 1000  # as in search, so that the two share their cached vectors
_RIVALS = 4
_ROWS_AT_ONCE = 512


def contradictions(
    entries: Sequence[CatalogEntry], fresh: Collection[str]
) -> Iterator[tuple[CatalogEntry, CatalogEntry]]:
    """Those that involve one of the `fresh` skills."""
    by_id = {entry.skill.id: entry for entry in entries}
    index = ClaimIndex({key: _text(e.skill) for key, e in by_id.items() if key not in fresh})
    for entry in (entry for entry in entries if entry.skill.id in fresh):
        text = _text(entry.skill)
        rivals: list[CatalogEntry] = []
        while len(rivals) < _RIVALS and (rival := index.opposed_to(text, ignoring=None)):
            rivals.append(by_id[rival])
            index.remove(rival)
        for other in (*rivals, entry):
            index.add(other.skill.id, _text(other.skill))
        yield from (
            (entry, other) for other in rivals if are_shown_together(entry.skill, other.skill)
        )
    yield from _choosing_differently(entries, fresh)


def _choosing_differently(
    entries: Sequence[CatalogEntry], fresh: Collection[str]
) -> Iterator[tuple[CatalogEntry, CatalogEntry]]:
    by_job: dict[object, dict[str, CatalogEntry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.skill.id in fresh):
        for job, tool in choices_in(_text(entry.skill)).items():
            chosen = by_job.setdefault(job, {})
            others = (chosen[name] for name in chosen if name != tool and entry.skill.id in fresh)
            yield from ((entry, o) for o in others if are_shown_together(entry.skill, o.skill))
            chosen.setdefault(tool, entry)


def near_duplicates(
    entries: Sequence[CatalogEntry], fresh: Collection[str], vectors: "VectorCache"
) -> list[tuple[float, CatalogEntry, CatalogEntry]]:
    """With their cosine, the closest first. Only skills for the same agents and days compare."""
    from skillbook.recall.search.by_words import word_vectors

    try:
        readable = {e.skill.id for e in entries if vectors.can_read(opening(e.skill))}
        by_meaning = [entry for entry in entries if entry.skill.id in readable]
        found = _near_pairs(by_meaning, fresh, vectors.of, NEAR_COSINE)
    except EmbedderError as error:
        vectors.warn_of(error)
        readable, found = set(), []
    by_words = [entry for entry in entries if entry.skill.id not in readable]
    found += _near_pairs(by_words, fresh, word_vectors, _NEAR_COSINE_OF_WORDS)
    return sorted(found, key=lambda pair: (-pair[0], pair[1].skill.id, pair[2].skill.id))


def _near_pairs(
    entries: Sequence[CatalogEntry],
    fresh: Collection[str],
    embed: Callable[[Sequence[str]], "Matrix"],
    bar: float,
) -> list[tuple[float, CatalogEntry, CatalogEntry]]:
    groups: dict[object, list[CatalogEntry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.skill.id in fresh):
        skill = entry.skill
        groups.setdefault((Audience.of(skill), skill.valid_from, skill.valid_until), []).append(
            entry
        )
    found = []
    for group in groups.values():
        first_fresh = max(1, sum(entry.skill.id not in fresh for entry in group))
        if first_fresh < len(group):
            matrix = embed([opening(entry.skill) for entry in group])
            pairs = _nearest_earlier(group, first_fresh, matrix, bar)
            found += [pair for pair in pairs if not _are_known_apart(*pair[1:])]
    return [pair for pair in found if _stay_near(pair[1].skill, pair[2].skill, embed, bar)]


def _stay_near(
    one: Skill, other: Skill, embed: Callable[[Sequence[str]], "Matrix"], bar: float
) -> bool:
    """Two rules from one list of a rules file may be alike only in what introduces them."""
    texts = opening(one), opening(other)
    if (own := without_shared_context(*texts)) == texts:
        return True
    first, second = embed(own)
    return bool(first @ second >= bar)


def opening(skill: Skill) -> str:
    return _text(skill)[:_OPENING_CHARACTERS]


def _nearest_earlier(
    group: list[CatalogEntry], first_row: int, matrix: "Matrix", bar: float
) -> Iterator[tuple[float, CatalogEntry, CatalogEntry]]:
    import numpy as np

    for start in range(first_row, len(group), _ROWS_AT_ONCE):
        end = min(start + _ROWS_AT_ONCE, len(group))
        cosines = matrix[start:end] @ matrix[:end].T
        cosines[:, start:] = np.tril(cosines[:, start:], -1)
        rows = np.arange(end - start)
        for _ in range(_RIVALS):
            nearest = cosines.argmax(axis=1)
            best = cosines[rows, nearest]
            close = np.flatnonzero(best >= bar)
            if not close.size:
                break
            yield from ((float(best[r]), group[start + r], group[nearest[r]]) for r in close)
            cosines[rows, nearest] = 0


def _are_known_apart(one: CatalogEntry, other: CatalogEntry) -> bool:
    """Lessons about different mistakes share a template, and a skill may be installed twice."""
    mistakes = set(one.derived.mistakes), set(other.derived.mistakes)
    return one.skill.name == other.skill.name or (
        all(mistakes) and mistakes[0].isdisjoint(mistakes[1])
    )


def _text(skill: Skill) -> str:
    return skill.lesson.text or skill.description
