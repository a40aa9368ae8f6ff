"""`Book.task`: what a Python agent is given for one task, and what is learned from it."""
