"""Hold for a person what git has brought in around the gate."""
