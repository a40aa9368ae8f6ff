"""Merge two versions of a book by what their files mean."""
