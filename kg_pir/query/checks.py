"""Checks of a statement's text: the hosts that it would contact, and where its syntax goes wrong."""

import contextlib
import re
from collections.abc import Callable, Collection
from itertools import pairwise
from urllib.parse import urlsplit

from pyoxigraph import Store

from kg_pir.errors import QueryError, RefusedError
from kg_pir.graph.vocabulary import PREFIXES
from kg_pir.query.tokens import place, tokenise, tokens_of

_KEYWORDS = re.compile(r"(?i)(?<=serv)i(?=ce)|(?<=lo)a(?=d)")
_CONTACT = re.compile(
    r"(?i)(?:(SERVICE)|LOAD)\s*(?:SILENT\s*)?<([^<>\s\\]*)>(?(1)|(?:\s*INTO\s+GRAPH\s*(?:<[^<>\s]*>|[^\s;]+))?)"
)
# Oxigraph fetches by HTTP alone, so this is an operation that does nothing.
_IDLE_LOAD = re.compile(r"(?i)LOAD\s*SILENT\s*<(?!http)[a-z]+:[^<>\s\\]*>(?:\s*INTO\s+GRAPH\s*<[^<>\s]*>)?")
_ESCAPED_LETTER = re.compile(r"\\(?:u00|U000000)([4-7][\dA-Fa-f])")
# Oxigraph's parser recurses, and overflows its stack somewhat beyond this.
DEEPEST_BRACKETS = 100
# It nests a chain such as a || b || c as deep as it is long.
LONGEST_CHAIN = 5000
_CHAINING = frozenset(("+", "-", "*", "/", "!", "|", "||", "&&", "UNION"))


def syntax_error(text: str, error: SyntaxError) -> QueryError:
    """Oxigraph's error, with a place and a cause that a person can use."""
    tokens = tokenise(text)
    declared = {*PREFIXES, *(name.text[:-1] for word, name in pairwise(tokens) if word.keyword == "PREFIX")}
    opened = []
    for token in tokens:
        cause = None
        if token.kind == "name" and (prefix := token.text.partition(":")[0]) not in declared:
            cause = f"the prefix {prefix}: is not declared; add a line PREFIX {prefix}: <...>"
        elif token.kind == "unclosed":
            cause = "this string is not closed"
        elif token.text in ("(", "{", "["):
            opened.append(token)
        elif token.text in (")", "}", "]") and (not opened or opened.pop().text + token.text not in ("()", "{}", "[]")):
            cause = f"this {token.text} does not match the bracket before it"
        elif token.kind == "end" and opened:
            token, cause = opened[-1], f"this {opened[-1].text} is not closed"
        if cause:
            return QueryError(f"syntax error at {place(text, token.start)}: {cause}")
    found = re.search(r"at (\d+):(\d+): (.*)", str(error), re.DOTALL)
    if not found:
        return QueryError(f"syntax error: {error}")
    offset = sum(len(line) + 1 for line in text.split("\n")[: int(found[1]) - 1]) + int(found[2]) - 1
    token = next((token for token in tokens if token.end > offset), tokens[-1])
    # Oxigraph lists every character that it could have gone on with; only its sentences help.
    reasons = [
        reason
        for reason in found[3].removeprefix("expected ").removeprefix("one of ").split(", ")
        if len(reason.split()) > 3
    ]
    cause = "; ".join(reason for reason in reasons if reason[0].isalpha())
    near = f"at or before {token.text[:40]}" if token.text else "at the end"
    return QueryError(
        f"syntax error at {place(text, token.start)}, {near}: {cause or 'is a keyword misspelt, or a . or ; missing?'}"
    )


def check_depth(text: str) -> None:
    if len(text) <= LONGEST_CHAIN and sum(map(text.count, ("(", "{", "[", "<<"))) <= DEEPEST_BRACKETS:
        return
    opened: list[tuple[str, int]] = []  # each open bracket, with the operators that were chained before it
    chained = 0
    for token, following in pairwise(tokens_of(text)):
        doubled = token.text + following.text if token.end == following.start else ""
        if token.text in ("(", "{", "[") or doubled == "<<":
            opened.append((token.text, chained))
        elif opened and (token.text in (")", "}", "]") or (doubled == ">>" and opened[-1][0] == "<")):
            chained = opened.pop()[1]
        elif token.text in (".", ";", ","):
            chained = opened[-1][1] if opened else 0
        elif token.kind == "number":  # in 1+1, the sign belongs to the number
            chained += token.text[0] in "+-" and bool(opened) and opened[-1][0] == "("
        else:
            chained += token.keyword in _CHAINING
        if len(opened) > DEEPEST_BRACKETS:
            raise QueryError(
                f"brackets are nested more than the limit of {DEEPEST_BRACKETS} deep at {place(text, token.start)}"
            )
        if chained > LONGEST_CHAIN:
            raise QueryError(
                f"more than the limit of {LONGEST_CHAIN:,} operators are chained at {place(text, token.start)}: "
                "use VALUES for a long list"
            )


def _is_allowed(url: str, hosts: Collection[str]) -> bool:
    with contextlib.suppress(ValueError):
        address = urlsplit(url)
        names = (address.hostname, f"{address.hostname}:{address.port}", address.netloc.lower())
        return (
            address.scheme in ("http", "https")
            and "@" not in address.netloc
            and any(host.lower() in names for host in hosts)
        )
    return False


def check_contacts(text: str, is_update: bool, hosts: Collection[str], base: str | None) -> None:
    """Refuses SERVICE and LOAD, except to the hosts allowed.

    Any second parser could be led to disagree with Oxigraph's, so Oxigraph's own decides. Every "service" and "load"
    in the text is misspelt. In a string, a name or a comment that does no harm; if the text no longer parses, one
    of them was a keyword.
    """
    spelled = _ESCAPED_LETTER.sub(
        lambda match: letter if (letter := chr(int(match[1], 16))).isalpha() else match[0], text
    )
    if not _KEYWORDS.search(spelled):
        return

    def parse_error(allowed: Callable[[str], bool]) -> SyntaxError | None:
        def harmless(match: re.Match[str]) -> str:
            return f"{'GRAPH' if match[1] else 'CLEAR SILENT GRAPH'} <{match[2]}>" if allowed(match[2]) else match[0]

        rest = _CONTACT.sub(harmless, _IDLE_LOAD.sub("CLEAR DEFAULT", spelled))
        masked = _KEYWORDS.sub(lambda match: "Q" if match[0].isupper() else "q", rest)
        try:
            with contextlib.suppress(RuntimeError, OSError):  # it parsed, and then missed the data
                (Store().update if is_update else Store().query)(masked, base_iri=base, prefixes=PREFIXES)
        except SyntaxError as error:
            return error
        return None

    if not parse_error(lambda url: _is_allowed(url, hosts)):
        return
    error = parse_error(lambda url: True)
    tokens = tokenise(_CONTACT.sub("", spelled))
    indirect = any(a.keyword in ("SERVICE", "LOAD") and b.kind not in ("sign", "end") for a, b in pairwise(tokens))
    if error and not indirect:
        raise syntax_error(text, error)
    raise RefusedError("SERVICE and LOAD must name, as a full <IRI>, a host that is in the setting allowed_services")
