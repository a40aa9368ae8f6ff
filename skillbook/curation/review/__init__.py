"""What a person does with waiting entries and past deltas: see, approve, dismiss and undo."""
