"""The tree as rules, code, pictures and a report."""
