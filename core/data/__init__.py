"""Tables and their columns, and how they become training and test rows."""
