"""Remove a text from a book, from its history, and from the clones that sync with it."""
