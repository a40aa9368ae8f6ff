"""The embedder of the prompt hook, for which the user is waiting."""

import os
from collections.abc import Sequence

from skillbook.errors import EmbedderError
from skillbook.recall.search.embedder import Embedder, Matrix

_MOST_TEXTS = 64


class OfflineEmbedder(Embedder):
    """Refuses to download its model or embed a whole book. Search then goes by words."""

    def __init__(self, model: str) -> None:
        super().__init__(model)
        self.was_unready = False
        os.environ["HF_HUB_OFFLINE"] = "1"

    def embed(self, texts: Sequence[str]) -> Matrix:
        try:
            if len(texts) > _MOST_TEXTS:
                raise EmbedderError("The book is being embedded in the background.")
            return super().embed(texts)
        except EmbedderError:
            self.was_unready = True
            raise
