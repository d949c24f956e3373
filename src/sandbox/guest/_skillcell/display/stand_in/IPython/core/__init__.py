"""Only `display` is here."""
