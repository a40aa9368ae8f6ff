"""Judge a new or changed text: pass it, hold it for a person, or refuse it. It writes nothing."""
