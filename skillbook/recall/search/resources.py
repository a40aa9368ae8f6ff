"""The embedder, vector cache and searcher of an open book, each made on first use."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from skillbook.store.store import Store

if TYPE_CHECKING:
    from skillbook.recall.search.ranking import Searcher
    from skillbook.recall.search.vectors import VectorCache


class SearchResources:
    def __init__(self, store: Store, shares_vectors_with: "SearchResources | None" = None) -> None:
        self.store = store
        self._source = shares_vectors_with

    @cached_property
    def vectors(self) -> "VectorCache":
        from skillbook.progress_bar import ProgressBar
        from skillbook.recall.search.embedder import Embedder
        from skillbook.recall.search.model_files import DEFAULT_MODEL
        from skillbook.recall.search.vectors import VectorCache

        if self._source:
            return self._source.vectors
        named = self.store.layout.config.embedder
        if named and (self.store.root / named).is_dir():
            named = str(self.store.root / named)
        model = os.environ.get("SKILLBOOK_EMBEDDER") or named or DEFAULT_MODEL
        return VectorCache(
            self.store.shared_cache, Embedder(model), ProgressBar("Embedding", "text").show
        )

    def why_words_only(self) -> str | None:
        from skillbook.recall.search.embedder import why_unready

        return why_unready(self.vectors.embedder.model)

    @cached_property
    def searcher(self) -> "Searcher":
        from skillbook.recall.search.ranking import Searcher

        return Searcher(self.vectors)
