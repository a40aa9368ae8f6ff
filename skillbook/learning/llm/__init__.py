"""One small interface to language models, behind an API or a command."""
