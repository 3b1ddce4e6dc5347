"""Dependency parses of captions, by Stanza (the `stanza` extra)."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from kg_pir.errors import UsageError
from kg_pir.model import Dependency

DependencyParser = Callable[[Sequence[str], str | None], tuple[Dependency, ...]]
LANGUAGES = ("en", "de", "fr")


def from_stanza(document: Any) -> tuple[Dependency, ...]:
    """The words of a Stanza document of one sentence."""
    return tuple(Dependency(word.text, word.upos, word.head, word.deprel) for word in document.sentences[0].words)


@cache
def _pipeline(language: str) -> Any:
    try:
        import stanza
    except ImportError:
        raise UsageError("the setting dependency_parses needs Stanza: run `uv sync --extra stanza`") from None
    try:
        return stanza.Pipeline(
            language, processors="tokenize,pos,lemma,depparse", tokenize_pretokenized=True, verbose=False
        )
    except Exception as error:  # Stanza lets the errors of its downloader and of PyTorch through
        raise UsageError(f"Stanza's model for '{language}' could not be loaded: {error}") from None


def parse_with_stanza(words: Sequence[str], language: str | None) -> tuple[Dependency, ...]:
    """One dependency for each word given, or none for a language that the caption rules do not cover."""
    language = language or "en"
    return from_stanza(_pipeline(language)([list(words)])) if words and language in LANGUAGES else ()
