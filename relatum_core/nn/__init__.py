"""The torch code that both methods need."""
