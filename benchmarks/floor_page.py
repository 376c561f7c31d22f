"""The floor: the least that a Streamlit page with charts costs, to set our pages against.

One slider, two charts and a table, with nothing to compute. `FLOOR` is the command that serves
it. Run from the checkout, it has the same Streamlit configuration as the dashboard.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

FLOOR = (
    *(sys.executable, "-m", "streamlit", "run", str(Path(__file__).resolve())),
    *("--server.headless=true", "--server.address=127.0.0.1", "--server.port={port}"),
    *("--browser.gatherUsageStats=false", "--logger.level=warning"),
)


def main() -> None:
    step = st.slider("Step", 1, 50, 25)
    x = np.linspace(0, 1, 50)
    y = np.sin(step * x)
    st.plotly_chart(go.Figure(go.Scatter(x=x, y=y)), key="line")
    st.plotly_chart(go.Figure(go.Bar(x=x, y=y)), key="bars")
    st.dataframe(pd.DataFrame({"x": x, "y": y}))


if __name__ == "__main__":
    main()
