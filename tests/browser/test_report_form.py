import numpy as np
import pandas as pd

from core.data.schema import UNSEEN
from core.present.drawing.cards import card_id
from core.tree.conditions import branch_condition
from tests.fitted_trees import exported, grown, mixed_table

# Types each case into the form's own controls, and reads the answer and the lit leaf.
ANSWER_ALL = """(cases) => cases.map((pairs) => {
    const typed = new Map(pairs);
    const form = document.querySelector('form');
    for (const input of form.querySelectorAll('input')) input.value = typed.get(input.name);
    for (const select of form.querySelectorAll('select')) {
        const wanted = [...select.options].find((option) => option.text === typed.get(select.name));
        select.value = wanted.value;
    }
    form.dispatchEvent(new Event('input'));
    const lit = document.querySelector('#drawing [aria-current]');
    return [document.querySelector('output').textContent, lit.dataset.id];
})"""


def typed(column, value):
    if column.kind == "category":
        special = "missing" if np.isnan(value) else "something else"
        return column.levels[int(value)] if value >= 0 else special
    if np.isnan(value):
        return ""
    if column.kind == "number":
        return repr(float(value))
    if column.kind in ("time", "duration"):
        return column.spell(value)
    moment = pd.Timestamp(value, unit="s")
    return moment.isoformat() if column.timed else str(moment.date())


def hard_cases(workspace, random, count):
    """Real rows, each moved onto or just past a threshold on its path, with gaps and novelties."""
    model, train = workspace.model(), workspace.prepared().train
    cases = train.X[random.choice(len(train), count)]
    for case, leaf in zip(cases, model.tree.apply(cases), strict=True):
        split = model.tree.split(random.choice(model.tree.lineage(leaf)[:-1]))
        column = model.schema.columns[split.column]
        cut = branch_condition(split, 0, model.schema).up_to
        if cut is None:
            options = [UNSEEN, random.integers(len(column.levels))] if column.levels else [0]
        elif column.kind == "number":
            options = [cut, np.nextafter(cut, np.inf), np.nextafter(cut, -np.inf)]
        else:
            unit = 86_400 if column.kind == "date" and not column.timed else 1
            options = [cut // unit * unit, cut // unit * unit + unit]
        case[split.column] = random.choice([*options, np.nan])
    return cases


def test_the_form_gives_the_engine_s_answer_and_makes_no_request(new_page, tmp_path):
    page = new_page(width=390, timezone_id="Pacific/Auckland")
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    variants = [
        (3, {}),
        (3, {"growth__categories": "multiway", "growth__level_penalty": False}),
        (2, {"growth__categories": "one_hot", "preparation__missing": "impute", "cutoff": 0.3}),
        (0, {}),
        (2, {}),
    ]
    for seed, (classes, changes) in enumerate(variants):
        table = mixed_table(seed, classes=classes)
        if seed == 4:
            since = table["moment"] - pd.Timestamp("1969-12-20")
            table["day"] = (
                since.dt.total_seconds()
                .sample(frac=1, random_state=0)
                .map("{:.0f} s".format, "ignore")
                .to_numpy()
            )
            table["day"] = "1 h " + table["day"]
            table["moment"] = table["moment"].dt.strftime("%H:%M:%S")
        workspace = grown(table, growth__min_samples_leaf=5, **changes)
        model, file = workspace.model(), tmp_path / f"{seed}.html"
        columns = model.schema.columns
        assert len(set(model.tree.splits.column[~model.tree.is_leaf])) == len(columns) == 4
        file.write_bytes(exported(workspace))
        page.goto(file.as_uri())
        cases = hard_cases(workspace, np.random.default_rng(seed), 100)
        answers = page.evaluate(
            ANSWER_ALL,
            [[[c.name, typed(c, v)] for c, v in zip(columns, case, strict=True)] for case in cases],
        )
        fills = [np.nan if column.fill is None else column.fill for column in columns]
        leaves = model.tree.apply(np.where(np.isnan(cases), fills, cases))
        assert answers == [[model.label(leaf), card_id(model.tree.path(leaf))] for leaf in leaves]
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert {"time", "duration"} < {column.kind for column in columns}
    assert problems == []
    assert len(requests) == len(variants)
