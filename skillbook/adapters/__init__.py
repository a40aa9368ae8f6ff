"""Triggers and `stop` inside a framework's tool calls. Each module imports its own framework."""
