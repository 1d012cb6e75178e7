"""Tables from files: bytes to records (`sources`), the header among them (`header`), records to columns (`table`)."""
