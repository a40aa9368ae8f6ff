"""Change a book: decide what may enter it, and turn each request into one commit."""
