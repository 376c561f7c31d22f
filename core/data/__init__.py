"""Reading tables, and turning them into training and test rows."""
