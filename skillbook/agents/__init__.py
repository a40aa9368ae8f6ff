"""Connect a book to coding agents: their config files, their hooks, and the queue of sessions."""
