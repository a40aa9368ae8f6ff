"""Count tokens without knowing the model, erring high so that a budget is kept.

benchmarks/tokens.py measures it against real tokenizers.
"""

import math
import re

# Tokenizers keep most English words whole with the space before them, and cut the rest finely.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}| (?![!-/:-~])|[^ ]")
# In a hash, a key or base64, nearly every character is a token.
_RUN = re.compile(r"[A-Za-z0-9]{16,}")
_MARGIN = 1.04
_CHARACTERS_PER_TOKEN = 3.8


def count_tokens(text: str) -> int:
    """Texts that end in a line break count no more when joined than apart."""
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    noise = sum(
        len(run) - len(_PIECE.findall(run)) for run in _RUN.findall(text) if not run.isalpha()
    )
    pieces = len(_PIECE.findall(text)) + noise + extra_bytes
    return math.ceil(max(pieces * _MARGIN, len(text) / _CHARACTERS_PER_TOKEN))
