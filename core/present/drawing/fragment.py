"""The interactive drawing as one piece of HTML that needs no server, for notebooks."""

from uuid import uuid4

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from ...wording import count
from . import script, stylesheet
from .cards import Cards
from .scene import heading, height_for, whole_scene

MOST_NODES = 1_000

# A shadow root keeps the notebook's styles out, and the function keeps the script's names in.
# The text shows where scripts do not run, as in a notebook that is not trusted.
_FRAGMENT = Markup("""<div id="{name}">{instead}</div>
<script>(() => {{
{script}
for (const host of document.querySelectorAll("#{name}")) {{
  if (host.shadowRoot) continue;
  const root = host.attachShadow({{ mode: "open" }});
  root.append(element("style", "", {style}));
  new TreeView(root).show({drawing});
}}
}})();</script>""")


def to_fragment(cards: Cards) -> str:
    """Holds about 1,000 of the largest nodes. Any number of fragments can share a page."""
    tree = cards.model.tree
    drawing = whole_scene(cards, MOST_NODES, height=height_for(tree))
    instead = (
        f"{heading(cards)}, with {count(tree.n_leaves, 'leaf')}. "
        "To see it drawn, run this cell or trust the notebook."
    )
    return str(
        _FRAGMENT.format(
            name=f"treelens-{uuid4().hex}",
            instead=instead,
            script=Markup(script()),
            style=htmlsafe_json_dumps(stylesheet()),
            drawing=htmlsafe_json_dumps(drawing, separators=(",", ":")),
        )
    )
