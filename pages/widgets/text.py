"""Showing users' text as text, in elements that would read it as Markdown."""

import re
from typing import Literal

import streamlit as st

from core.wording import in_reading_order

# A screen reader hears a control's label as it is written, so only real markup is escaped. An
# underscore within a word is none, and the signs of lists and headings count only at the start.
_MARKUP = re.compile(r"[\\`*\[\]~$|]|<(?=[A-Za-z/!?])|&(?=[#\w])|(?<![^\W_])_|_(?![^\W_])")
_BLOCK = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[#>+=:-]))")
# Streamlit also rewrites emoji codes, addresses and arrows after Markdown's escapes are gone. An
# arrow counts only as a word of its own, and to Streamlit the ":30" of "10:30" is another word.
_REWRITTEN = re.compile(
    r":[^\s\d]|:\d+:\D|@|www\.|(?:^|:\d+)(?:<->|<-|->|--|[<>~]=)(?:$|:)", re.IGNORECASE
)


def literal(text: str) -> str:
    """Markdown that displays exactly this text, be it a name or a whole sentence."""
    return _BLOCK.sub(r"\g<0>\\", " ".join(_word(word) for word in in_reading_order(text).split()))


def _word(word: str) -> str:
    if not _REWRITTEN.search(word):
        return _MARKUP.sub(r"\\\g<0>", word)
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    return f"{fence} {word} {fence}"


def say(sentence: str) -> None:
    """Show plain text as a paragraph."""
    st.markdown(literal(sentence))


def caption(sentence: str) -> None:
    """Show plain text as a caption."""
    st.caption(literal(sentence))


def alert(sentence: str, kind: Literal["info", "success", "warning", "error"] = "info") -> None:
    """Show plain text in a coloured box."""
    getattr(st, kind)(literal(sentence))
