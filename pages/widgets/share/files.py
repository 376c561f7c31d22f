"""Making each export once, and offering it for download."""

from dataclasses import dataclass
from typing import Any, Literal

import streamlit as st

from core.export.formats import FORMATS, Handover
from core.study.project import SavedData
from core.study.saving import evidence
from core.study.study import Study
from pages.widgets import downloads, state, work

PREVIEW_LINES = 400
PREVIEW_LETTERS = 8_000


@dataclass(frozen=True)
class Files:
    """The exports of the visitor's current tree."""

    handover: Handover
    data: SavedData
    key: tuple[object, ...]
    """All that the handover depends on."""

    @staticmethod
    def current() -> "Files":
        study = state.study()
        found = evidence(study)
        handover = _handover(study)
        return Files(
            handover, study.data, (study.model_key, study.settings.key, found.comparison is None)
        )

    def content(self, name: str) -> bytes:
        return work.compute(
            "Writing the file",
            f"share.{name}",
            self.key,
            lambda: FORMATS[name].content(self.handover),
        )

    def button(
        self,
        name: str,
        label: str,
        kind: Literal["primary", "secondary"] = "secondary",
        **more: Any,
    ) -> None:
        """A download, which is only written when it is clicked."""
        what = {"html": "report", "rules": "rules", "csv": "rules"}.get(name, "tree")
        downloads.button(
            label,
            lambda study: FORMATS[name].content(_handover(study)),
            f"{self.data.stem}_{what}{FORMATS[name].suffix}",
            FORMATS[name].mime,
            key=f"share.{name}",
            type=kind,
            icon=":material/download:",
            **more,
        )

    def preview(self, name: str, language: str | None) -> None:
        whole = self.content(name).decode()
        shown = "".join(whole[:PREVIEW_LETTERS].splitlines(keepends=True)[:PREVIEW_LINES])
        if shown != whole:
            st.caption("This is only the start. The download has all of it.")
        height: int | Literal["content"] = 460 if shown.count("\n") > 20 else "content"
        st.code(shown, language, wrap_lines=language is None, height=height)


def _handover(study: Study) -> Handover:
    chosen = study.settings.sharing
    return Handover(
        study.model(),
        study.settings,
        evidence(study),
        study.data.example,
        chosen.dialect,
        chosen.smallest_group,
    )
