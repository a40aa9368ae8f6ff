"""The book's format on disk: read its files, and plan changes to them."""
