"""What is learned from a table and a tree: scores, findings, comparisons, explanations."""
