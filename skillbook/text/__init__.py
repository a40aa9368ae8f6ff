"""Helpers for plain text and shell lines, which know nothing of books."""
