"""Take a text out of stored files, and know it again without keeping it."""
