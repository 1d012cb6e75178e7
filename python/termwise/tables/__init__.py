"""From frames and files to typed columns, with what is left out and why."""
