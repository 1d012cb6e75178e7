"""Array types, optional imports, atomic writes, threads and progress."""
