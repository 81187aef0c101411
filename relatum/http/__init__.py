"""The HTTP interface, without Ray: its messages, what it does with them, and its routes."""
