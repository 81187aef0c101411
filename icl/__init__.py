"""Judges that read a prompt, and ways to find more examples for them."""
