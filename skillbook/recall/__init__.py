"""Read a book: who may see what, search, the playbook, provenance and statistics."""
