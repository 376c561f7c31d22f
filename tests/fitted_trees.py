"""Small tables grown into trees, and ways to read them."""

import json
import re

import numpy as np
import pandas as pd

from core.data.source import Source
from core.settings import Settings
from core.study import sharing
from core.study.study import Study

WHOLE = {"preparation.test_size": 0, "growth.min_samples_leaf": 1, "alpha": 0, "folds": 2}
AWKWARD = ["</script><b>", 'say "hi"', "back\\slash \\N", "R&D &amp; co", "好瓜", "{{ x }}", "<!--"]


def grown(table, **changes):
    """A study whose tree, unless changed, is unpruned and predicts the last column."""
    frame = table if isinstance(table, pd.DataFrame) else pd.read_csv(table)
    source = Source.from_bytes("table.csv", frame.to_csv(index=False).encode())
    changes = {name.replace("__", "."): value for name, value in changes.items()}
    target = {"preparation.target": frame.columns[-1]}
    return Study(source, Settings().set(WHOLE | target | changes))


def probabilities(model, X):
    """Rows × classes: the weighted class shares of each row's leaf."""
    return model.tree.value[model.tree.apply(X)]


def model_of_kind(comparison, kind):
    return next(one for one in comparison.models if one.kind == kind)


def exported(study, name="html", least=None, **choices):
    choices |= {"smallest_group": least} if least else {}
    return sharing.exported(study.set({f"sharing.{k}": v for k, v in choices.items()}), name)


def as_file(frame, name="new.csv"):
    return Source.from_bytes(name, frame.to_csv(index=False).encode())


def embedded(html):
    return json.loads(re.search(rb'id="report-data">(.*?)</script>', html, re.DOTALL)[1])


def mixed_table(seed, rows=240, classes=3):
    """Numbers, dates and awkward categories, all with gaps, and a target that is mostly noise."""
    random = np.random.default_rng(seed)
    days = pd.Timestamp("1969-12-20") + pd.to_timedelta(random.integers(0, 30, rows), unit="D")
    frame = pd.DataFrame(
        {
            'pipe 3" <x>': random.normal(size=rows).round(1),
            "__proto__": random.choice(AWKWARD, rows),
            "day": days,
            "moment": days + pd.to_timedelta(random.integers(0, 86_400, rows), unit="s"),
        }
    )
    frame = frame.mask(random.random(frame.shape) < 0.1)
    target = random.choice(AWKWARD[:classes], rows) if classes else random.normal(size=rows)
    return frame.assign(outcome=target)
