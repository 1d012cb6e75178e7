"""`python -m termwise` is the `termwise` command."""

from .cli import main

raise SystemExit(main())
