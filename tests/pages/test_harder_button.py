from tests.pages.test_train import current, press, words


def test_the_button_adds_a_tree_and_says_what_it_gained(open_page):
    page = open_page("train", example="quadratic")
    press(page, "Search harder").run()
    assert not page.exception
    assert list(current(page).settings.trees) == ["Harder", "Tree 1"]
    assert current(page).model().tree.smoothed
    assert "than that of the greedy tree" in words(page)
    assert page.button(key="train.harder").disabled
