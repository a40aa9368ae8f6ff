"""What runs when an agent calls a hook, and the worker that learns from queued sessions."""
