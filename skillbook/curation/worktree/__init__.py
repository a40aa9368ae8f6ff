"""Take in what people did to the book's files without skillbook: edits, additions, deletions."""
