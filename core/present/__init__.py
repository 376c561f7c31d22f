"""Every sentence, figure and drawing that is made of the analyses' numbers."""
