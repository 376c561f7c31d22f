import re

import plotly.graph_objects as go
from hypothesis import given, settings
from hypothesis import strategies as st

from core.present.overlay import Mark, marks_html, stops_html

FIGURE = go.Figure(layout={"margin": {"l": 1, "r": 2, "t": 3, "b": 4}})


@settings(derandomize=True, max_examples=60)
@given(st.text() | st.sampled_from(["</style><img src=x>", "'}a{", '" onclick="', "\\", "a\nb"]))
def test_users_text_stays_one_css_string(text):
    marks = [Mark("note", (0, 1), text=text)]
    for html in (marks_html(FIGURE, marks, 0), stops_html([marks])):
        (written,) = re.findall("--text0:'([^']*)'", html)
        assert not set(written) & set('<>"&{};\n')
        assert re.sub(r"\\(\w{6}) ", lambda code: chr(int(code[1], 16)), written) == text
