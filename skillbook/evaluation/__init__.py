"""Learn from a set of tasks, and measure whether the book helps with one."""
