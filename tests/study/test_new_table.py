import pandas as pd
import pytest

from core import UserError, fit

TABLE = pd.DataFrame({"age": [20, 30, 40, 50] * 10, "Churn": ["no", "no", "yes", "yes"] * 10})


def test_a_target_is_found_in_another_letter_case():
    assert fit(TABLE, "CHURN").study.settings.preparation.target == "Churn"


def test_a_target_that_could_be_two_columns_must_be_exact():
    both = TABLE.assign(churn=["a", "b"] * 20)
    assert fit(both, "churn").classes_.tolist() == ["a", "b"]
    with pytest.raises(UserError, match="no column named CHURN"):
        fit(both, "CHURN")
