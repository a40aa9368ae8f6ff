"""Which lessons a tool call, an error or a prompt triggers.

Tool hooks import this package on every call, so its modules load nothing heavy until they need it.
"""
