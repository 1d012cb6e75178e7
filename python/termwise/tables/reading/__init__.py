"""Tables from files: bytes (`unpacking`) to records (`text`, `typed`) to named columns (`table`), and back again."""
