"""A seeded random walk through the pages, with held presses, double clicks and no waiting.

Each move is also made on a workspace, at leisure. The page's address must then hold the same
settings. TREELENS_BROWSER_MOVES makes the walk longer, and TREELENS_WALK_SEED takes it another way.
"""

import os
import random
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.sync_api import expect

from benchmarks.browser import settle
from core.analysis.splits.editing import Request
from core.present.drawing.cards import path_of
from core.study import editing, link, scores, segments, trees
from core.study.workspace import Workspace

MOVES = int(os.environ.get("TREELENS_BROWSER_MOVES", "5"))
SEED = int(os.environ.get("TREELENS_WALK_SEED", "0"))
START = {"example": "heart", "folds": "2", "leaves": "12"}


class Walker:
    def __init__(self, page, draw):
        self.page, self.draw = page, draw
        self.expected = Workspace(link.from_params(START))

    @property
    def study(self):
        return self.expected.study

    def should(self, revision):
        self.expected.change(revision)
        self.expected.apply_requests()

    def button(self, name):
        return (
            self.page.get_by_role("button", name=re.compile(f"{name}$")).filter(visible=True).first
        )

    def press(self, name):
        self.button(name).click(delay=self.draw.choice([0, 100, 100, 250]))

    def double_click(self, name):
        """Both halves fall on one spot, whatever is there by then."""
        self.button(name).click(delay=40)
        self.page.wait_for_timeout(self.draw.choice([0, 80, 200]))
        self.page.mouse.down()
        self.page.mouse.up()

    def type(self, box):
        """Without Enter."""
        word = f"Word {self.draw.randrange(10**6)}"
        self.page.get_by_role("textbox", name=box, exact=True).first.fill(word)
        return word

    def go_to(self, name):
        if not urlsplit(self.page.url).path.endswith(name.lower()):
            self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click(delay=100)
            self.page.get_by_role("heading", name=name, exact=True).wait_for()
            settle(self.page)

    def choose(self, box, option):
        self.page.get_by_role("combobox", name=box).click(delay=100)
        self.page.get_by_role("option", name=option, exact=True).click(delay=100)

    def download(self, name):
        with self.page.expect_download() as download:
            self.press(name)
        return download.value.path().read_text()

    def cut_again_and_again(self):
        self.go_to("Train")
        room = len(self.study.fit().path.alphas) - 1 - self.study.step
        name, by, room = ("Cut", 1, room - 2) if room > 3 else ("Regrow", -1, self.study.step)
        times = min(room, 4)
        for _ in range(times):
            self.press(name)
            self.page.wait_for_timeout(self.draw.choice([200, 400]))
        for _ in range(times):
            self.should(lambda study: scores.sized(study, study.step + by))

    def name_a_segment(self):
        self.go_to("Segments")
        model = self.study.model()
        titles = {
            f"Segment {model.numbers[leaf]}": model.tree.path(leaf) for leaf in model.tree.leaves
        }
        shown = self.page.get_by_role("combobox", name="Look at").input_value()
        path, name = titles.pop(shown), self.type("Its name")
        if titles and self.draw.random() < 0.4:
            self.page.get_by_role("combobox", name="Look at").click(delay=100)
            self.page.get_by_role("option", selected=False).first.click(delay=100)
        else:
            assert name in self.download(self.draw.choice(["All its rows", "Save project"]))
        self.should(lambda study: segments.name_segment(study, path, name))

    def name_copy_and_delete_trees(self):
        self.press("Trees")
        for _ in range(2):
            name = self.type("Name")
            self.should(
                lambda now, name=name: trees.renamed(now.settings, now.settings.tree_id, name)
            )
            if len(self.study.settings.trees) > 2:
                break
            self.press("Copy")
            self.should(lambda study: trees.copied(study.settings))
            settle(self.page)
        self.double_click("Delete")
        self.should(lambda study: trees.deleted(study.settings, study.settings.tree_id))
        self.page.get_by_role("heading").first.click()

    def switch_tree(self):
        if others := [tree.name for tree in self.study.settings.alternatives]:
            self.choose("Tree", name := self.draw.choice(others))
            self.should(lambda study: study.settings.switched(name))

    def make_a_leaf_and_say_why(self):
        self.go_to("Explore")
        if not (nodes := self.page.locator(".node.split:not([data-id=r])").all()):
            return
        node = self.draw.choice(nodes)
        request = Request("leaf", path_of(node.get_attribute("data-id")))
        if editing.draft(self.study, request).loses_work:
            return
        node.press("Enter")
        self.double_click("Make this a leaf")
        self.should(lambda study: editing.apply_edit(study, request))
        settle(self.page)
        reason, latest = self.type("Reason"), editing.edit_ids(self.study.settings.edits)[-1]
        self.go_to("Train")
        self.should(lambda study: editing.with_reason(study, latest, reason))

    def write_a_title_and_leave(self):
        self.go_to("Share")
        title = self.type("Title")
        self.go_to(self.draw.choice(["Data", "Inspect", "Predict"]))
        self.should({"title": title})

    def undo_and_redo(self):
        for name, times, request in (
            ("Undo", min(len(self.expected.undo_stack), 3), self.expected.undo),
            ("Redo", min(len(self.expected.undo_stack), 3) - 1, self.expected.redo),
        ):
            for _ in range(times):
                self.press(name)
                self.page.wait_for_timeout(200)
                request()
        self.expected.apply_requests()

    def reload(self):
        """Also starts afresh, before the settings outgrow the address."""
        if len(self.page.url) > link.MAX_QUERY_LENGTH / 2:
            self.expected = Workspace(link.from_params(START))
            self.page.goto(f"{self.page.url.partition('?')[0]}?{urlencode(START)}")
        else:
            self.expected = Workspace(self.study)
            self.page.reload()

    def check(self):
        self.page.mouse.move(0, 0)  # Or a tooltip may lie over the next button.
        settle(self.page)
        expect(self.page.get_by_text("could not draw")).to_have_count(0)
        expect(self.page.get_by_test_id("stException")).to_have_count(0)
        assert dict(parse_qsl(urlsplit(self.page.url).query)) == link.to_params(self.study)


def test_a_hasty_hand_meets_no_error_and_loses_nothing(visit):
    page, draw = visit(f"/train?{urlencode(START)}"), random.Random(SEED)
    walker = Walker(page, draw)
    usual = [
        walker.cut_again_and_again,
        walker.name_copy_and_delete_trees,
        walker.name_a_segment,
        walker.make_a_leaf_and_say_why,
        walker.undo_and_redo,
    ]
    others = [*usual, walker.write_a_title_and_leave, walker.switch_tree, walker.reload]
    for move in [*usual, *draw.choices(others, k=MOVES)][:MOVES]:
        print(move.__name__)
        move()
        walker.check()
        if len(page.url) > link.MAX_QUERY_LENGTH / 2:
            walker.reload()
            walker.check()
