"""What the pages call the values of a setting that several of them offer."""

CRITERIA = {"gini": "Gini", "entropy": "Entropy", "gain_ratio": "Gain ratio"}
CATEGORIES = {"subset": "Two groups", "one_hot": "One-hot", "multiway": "A branch each"}
CATEGORY_MEANINGS = {
    "subset": "A split sends any group of categories to each side.",
    "one_hot": "A split asks about one category, as scikit-learn would.",
    "multiway": "Every category gets its own branch, as in ID3.",
}
