"""Put each lesson before an agent when it matters, and tell from what happened whether it helped.

Nothing here knows of hooks or of their files, so a session can also be kept in memory.
"""
