"""The tree as a PowerPoint file."""
