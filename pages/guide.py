"""The manual, served by the dashboard itself."""

import streamlit as st

from core.present import manual
from pages.widgets import state

topics = manual.topics()
topic = asked if (asked := st.query_params.get("topic")) in topics else manual.FIRST
st.selectbox(
    "Page of the manual",
    list(topics),
    format_func=topics.__getitem__,
    width=360,
    **state.bind_value("guide.topic", topic, lambda chosen: st.query_params.update(topic=chosen)),
)
with st.container(width=900):
    for part in manual.parts(topic):
        if isinstance(part, str):
            st.markdown(part)
        else:
            st.image(part[0], alt=part[1])
