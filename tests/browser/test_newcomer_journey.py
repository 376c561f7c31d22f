"""A first visit: upload a table of customers, check it, prune its tree and compare that."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from benchmarks.browser import settle

expect.set_options(timeout=60_000)


def simulated_customers(rows=600):
    random = np.random.default_rng(0)
    contract = random.choice(["Month-to-month", "One year", "Two year"], rows, p=[0.5, 0.25, 0.25])
    tenure, monthly = random.integers(1, 73, rows), random.uniform(20, 110, rows).round(2)
    risk = np.where(contract == "Month-to-month", np.where(tenure < 30, 0.85, 0.4), 0.05)
    return pd.DataFrame(
        {
            "customerID": [f"{n:04}-SIMUL" for n in random.permutation(rows)],
            "tenure": tenure,
            "Contract": contract,
            "MonthlyCharges": monthly,
            "TotalCharges": [" "] * 11 + [f"{total:.2f}" for total in (tenure * monthly)[11:]],
            "Churn": np.where(random.random(rows) < risk, "Yes", "No"),
        }
    )


def test_from_an_upload_to_a_verdict(tmp_path, visit):
    frame, customers = simulated_customers(), tmp_path / "simulated.csv"
    frame.to_csv(customers, index=False)
    page = visit("/", width=1280, height=800)
    main = page.get_by_test_id("stMain")

    def sees(*texts):
        for text in texts:
            expect(main).to_contain_text(text)
        settle(page)
        expect(page.get_by_text("could not draw")).to_have_count(0)

    def go(name):
        page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()

    main.locator("h1").click(position={"x": 5, "y": 5}, trial=True)  # Nothing lies over the title.

    main.locator("input[type=file]").first.set_input_files(customers)
    sees(f"has {len(frame):,} rows", "predicts Churn", "Guessed", "Left out: customerID")
    expect(page.get_by_role("tab", name="Columns")).to_have_attribute("aria-selected", "true")
    page.get_by_role("tab", name="Table").click()
    page.get_by_test_id("stDataFrame").hover()
    expect(page.get_by_role("button", name="Search")).to_be_visible()
    expect(page.get_by_role("button", name="Download as CSV")).to_be_hidden()
    page.get_by_role("tab", name="Rows").click()
    page.get_by_role("button", name="Compare the three").click()
    sees(f"Loses 11 of {len(frame):,} rows", "if you impute")

    page.get_by_role("link", name="Next: check the table").click()
    staying = (frame["Churn"] == "No").mean()
    sees("Predicting Churn (a guess)", "11 values are missing from TotalCharges")
    sees(f"Always guessing “No” is right for {staying:.1%}")
    for chart in ("The rows of each class", "Missing values in each column"):
        expect(page.get_by_label(chart).first).to_be_in_viewport()

    go("Train")
    sees("Keep this tree")
    page.get_by_role("slider").first.press("Home")
    sees("With 1 leaf, this tree is too simple")
    simplest = page.get_by_role("button", name="Simplest").first
    size = simplest.inner_text().removeprefix("Simplest: ")
    simplest.click()
    sees(f"{size} · α")
    page.get_by_role("tab", name="Scores").click()
    sees("On 180 test rows, the tree's ROC-AUC is")
    [area] = re.findall(r"the tree's ROC-AUC is (\S+)", main.inner_text())

    go("Compare")
    sees("the same 180 test rows", f"{area} against", "Disagreements")

    main.get_by_role("link", name="Predicting Churn").click()
    sees("Guessed")
    empty = {"name": "empty.csv", "mimeType": "text/csv", "buffer": b"a,b\n"}
    main.locator("input[type=file]").first.set_input_files(empty)
    sees("empty.csv was not loaded")
    page.get_by_role("button", name="Cancel").click()
    go("Train")
    sees(f"{size} · α")
