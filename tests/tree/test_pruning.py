import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import TreeClassifier
from core.tree.pruning import PruningPath, prune


def cheapest(tree, node, alpha):
    """The least cost of any subtree at a node, and the fewest leaves that have it."""
    as_leaf = (tree.risk[node] + alpha, 1)
    if tree.is_leaf[node]:
        return as_leaf
    cost, leaves = np.sum([cheapest(tree, child, alpha) for child in tree.children(node)], axis=0)
    return as_leaf if as_leaf[0] <= cost + 1e-13 else (cost, leaves)


def random_tree(seed, categories="subset"):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": random.integers(0, 6, 60), "b": random.choice(list("wxyz"), 60)})
    model = TreeClassifier(categories=categories, class_weight="balanced" if seed % 2 else None)
    return model.fit(frame, random.integers(0, 2, 60)).tree_


@given(st.integers(0, 10**6), st.sampled_from(["subset", "multiway"]))
def test_each_step_is_the_smallest_of_the_cheapest_subtrees(seed, categories):
    tree = random_tree(seed, categories)
    path = PruningPath.of(tree)
    assert path.alphas[0] == 0
    assert (np.diff(path.alphas) > 1e-12).all()
    ends = np.append(path.alphas[1:], 1.0)
    for step, alpha in enumerate(path.alphas):
        for within in (alpha, (alpha + 999 * ends[step]) / 1000):
            cost, leaves = cheapest(tree, 0, within)
            subtree = prune(tree, within)
            assert subtree.n_leaves == path.leaves[step] == leaves
            assert path.impurity[step] + within * leaves == pytest.approx(cost)
        assert path.depth[step] == subtree.depth.max()


def test_a_path_finds_its_node_or_the_leaf_that_replaced_it():
    tree = random_tree(4)
    path = PruningPath.of(tree)
    alpha = path.alphas[len(path.alphas) // 2]
    pruned, pruned_leaf_of = prune(tree, alpha), path.pruned_leaf_of(alpha)
    assert 1 < pruned.n_leaves < tree.n_leaves
    for node in range(len(tree)):
        assert pruned.path(pruned.find(tree.path(node))) == tree.path(pruned_leaf_of[node])
    assert (pruned.subtree_sums(pruned.rows * pruned.is_leaf) == pruned.rows).all()
