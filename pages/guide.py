"""The manual, served by the dashboard itself."""

import streamlit as st

from core.present import manual
from pages.widgets import state

# Streamlit opens every link in a new browser tab, and a plain link would reload the dashboard.
FOLLOW_LINKS = """
export default function ({ data, setTriggerValue }) {
  const place = data.anchor ? document.getElementById(data.anchor) : null;
  if (place) place.scrollIntoView();
  else if (data.followed) document.querySelector(".st-key-guide-top").scrollIntoView(false);
  const follow = (event) => {
    const link = event.target.closest('a[href^="?topic="]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    setTriggerValue("link", link.getAttribute("href").slice("?topic=".length));
  };
  document.addEventListener("click", follow);
  return () => document.removeEventListener("click", follow);
}
"""


def followed() -> tuple[str, str]:
    """The topic and the heading of a link that was just clicked, or empty texts."""
    name, _, anchor = (st.session_state.get("guide-links", {}).get("link") or "").partition("#")
    return name, anchor


clicked, anchor = followed()
if clicked:
    st.query_params["topic"] = clicked
topics = manual.topics()
topic = asked if (asked := st.query_params.get("topic")) in topics else manual.FIRST
st.container(key="guide-top").selectbox(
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
st.components.v2.component("guide_links", js=FOLLOW_LINKS)(
    key="guide-links", data={"followed": clicked, "anchor": anchor}, on_link_change=lambda: None
)
