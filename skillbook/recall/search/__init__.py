"""Rank skills by meaning and by exact strings, with a local embedding model."""
