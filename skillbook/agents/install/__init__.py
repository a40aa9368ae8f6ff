"""Set up an agent's config files for a book, check them, and take the set-up away again."""
