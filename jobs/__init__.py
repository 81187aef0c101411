"""The `relatum` command: one file for each job."""
