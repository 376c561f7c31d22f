"""Showing users' text as text, in elements that would read it as Markdown."""

import re
from typing import Literal

import streamlit as st

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit also rewrites arrows, emoji codes and addresses after Markdown's escapes are gone.
_REWRITTEN = re.compile(r"<[=-]|>=|->|--|~=|:[^\s\d]|:\d+:\D|@|www\.", re.IGNORECASE)


def literal(text: str) -> str:
    """Markdown that displays exactly this text, be it a name or a whole sentence."""
    return " ".join(_word(word) for word in text.split())


def _word(word: str) -> str:
    if not _REWRITTEN.search(word):
        return _PUNCTUATION.sub(r"\\\g<0>", word)
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    return f"{fence} {word} {fence}"


def say(sentence: str) -> None:
    st.markdown(literal(sentence))


def caption(sentence: str) -> None:
    st.caption(literal(sentence))


def alert(sentence: str, kind: Literal["info", "success", "warning", "error"] = "info") -> None:
    getattr(st, kind)(literal(sentence))
