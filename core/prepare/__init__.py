"""How a table becomes training and test rows: targets, roles, groups and the split."""
