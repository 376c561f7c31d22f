from tests.pages.test_train import current, leaves, press, words


def test_the_button_adds_a_tree_and_says_what_it_gained(open_page):
    page = open_page("train", example="quadratic")
    size = leaves(page)
    press(page, "Search harder").run()
    assert not page.exception
    assert list(current(page).settings.trees) == [f"Harder, {size} leaves", "Tree 1"]
    assert current(page).model().tree.smoothed
    assert "than that of the greedy tree" in words(page)
    assert page.button(key="train.harder").disabled
