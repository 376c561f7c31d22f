"""A lesson: golf split by split, then a split of the class's own on iris, followed everywhere."""

import re

from playwright.sync_api import expect

from benchmarks.browser import settle

OWN_SPLIT = re.compile("petal_length ≤ 3.15")


def click(page, role, name):
    page.get_by_role(role, name=re.compile(f"{name}$")).first.click()
    settle(page)


def test_a_lesson_on_golf_and_iris(visit, server):
    page = visit("/explore?example=golf", height=768)
    nodes = page.get_by_role("treeitem")
    expect(page.get_by_text("= 0.2467 bits")).to_be_in_viewport()
    expect(nodes).to_have_count(4)
    nodes.filter(has_text="Rainy").click()
    expect(page.get_by_text("“Humidity is High” wins")).to_be_visible()
    expect(nodes).to_have_count(6)

    shows = page.get_by_role("combobox", name="What nodes show")
    shows.select_option("rate")
    page.goto(f"{server}/explore?example=iris")
    expect(shows).to_have_value("rate")
    click(page, "tab", "Split")
    click(page, "button", "Next")
    expect(page.get_by_text("Split 2 of 2")).to_be_visible()
    expect(page.locator(".heatmaplayer image")).to_be_visible()
    click(page, "button", "Root")
    threshold = page.get_by_role("textbox", name="Threshold")
    threshold.fill("9")
    threshold.press("Enter")
    expect(page.get_by_text("No row here would take the branch")).to_be_visible()
    threshold.fill("2.45")
    threshold.press("Enter")
    settle(page)
    page.get_by_role("slider").press("ArrowRight")
    expect(page.get_by_text("Your split gains 0.3236")).to_be_in_viewport()
    expect(page.locator(".marks")).to_be_in_viewport()
    expect(page.locator(".marks")).to_match_aria_snapshot("- text: /98% setosa/")
    click(page, "button", "Use my split")
    expect(page.get_by_text("It gains 0.3236, where the best split")).to_be_visible()
    page.get_by_role("textbox", name="Reason").fill("The class chose it")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("chose"))

    page.reload()
    click(page, "tab", "Edits")
    expect(page.get_by_role("textbox", name="Reason")).to_have_value("The class chose it")
    for name in ("Train", "Predict", "Explore"):
        click(page, "link", name)
        expect(nodes.first).to_contain_text(OWN_SPLIT)
    click(page, "tab", "Edits")
    click(page, "button", "Remove")
    expect(nodes.first).to_contain_text("petal_length ≤ 2.45")


def test_a_lesson_outlasts_a_reload_until_it_is_ended(visit):
    page = visit("/?example=iris")
    click(page, "link", "Start")
    click(page, "button", "Entropy, on 14 days of golf")
    step = page.get_by_text("Entropy measures how mixed")
    expect(step).to_be_visible()
    page.reload()
    expect(step).to_be_visible()
    click(page, "button", "End the lesson")
    expect(step).to_have_count(0)
    page.reload()
    settle(page)
    expect(step).to_have_count(0)
