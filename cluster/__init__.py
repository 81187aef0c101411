"""Everything that needs Ray. It distributes work that the other packages define."""
