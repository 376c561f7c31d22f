"""The types of tables, columns and encoded rows, and the settings that make them."""
