"""The prototype encoder of GRADUAL (Li and Lyu, 2024)."""
