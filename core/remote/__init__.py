"""Tables that stay where they are: their engine draws the sample and does the counting."""
