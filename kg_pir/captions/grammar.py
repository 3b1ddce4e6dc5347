"""The rules that find a caption's viewpoint and depicted object among its tokens."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from kg_pir.model import Dependency

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words(
    "a an the another said this that its my our their ein eine einen einer eines einem der die das des den dem "
    "un une le la les l' d' du"
)
VIEW_NOUNS = _words("view views elevation elevations plan section sections perspective vue vues coupe")
_GERMAN_VIEW = re.compile(r".*(ansicht|sicht|schnitt)(en|e)?|.*schnittdarstellung")
# Nouns for the picture itself. What it shows comes after them.
PICTURE_NOUNS = VIEW_NOUNS | _words(
    "diagram diagrams chart charts flowchart flowcharts graph graphs plot plots drawing drawings illustration "
    "illustrations representation schematic photograph photographs photo image images depiction picture screenshot "
    "rendering micrograph closeup zoom darstellung diagramm blockdiagramm blockschaltbild flussdiagramm "
    "ablaufdiagramm schaltbild "
    "schéma diagramme organigramme représentation"
)
LINKS = _words(
    "of showing illustrating depicting representing through for von durch auf eines einer der des de d' du "
    "montrant illustrant"
)
# Words that stand for the invention without naming it.
STAND_INS = _words(
    "design designs embodiment embodiments invention example examples portion portions part parts section area detail "
    "version variant variation form configuration aspect arrangement disclosure implementation article same thereof "
    "image state mode type model "
    "ausführungsform ausführungsbeispiel ausführungsbeispiels erfindung"
)
# "The left side of a cup" shows a cup.
PLACES = _words(
    "top bottom front rear back left right side sides end center centre interior inside underside upper lower pair"
)
QUALIFIERS = _words(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth one further other alternative "
    "alternate additional exemplary illustrative example preferred new present claimed ornamental original inventive"
)
ENDS = _words(
    "shown showing illustrated illustrating depicted depicting according in with without having taken along from as at "
    "on when where wherein which that thereof embodying comprising including seen viewed being is are was to by during "
    "while but after before under used using incorporating constructed made provided positioned mounted "
    "attached installed bearing featuring displaying representing containing corresponding based disposed "
    "gemäß gemäss nach mit im bei aus selon avec dans conforme"
)
FIGURE_WORDS = re.compile(r"fig(s|ure|ures|ur)?\.?\d*|abb\.?")
_OF = _words("of for eines einer")
_THE_INVENTION = _words("design embodiment embodiments invention disclosure example use applicant erfindung")
_CLAUSES = _words("acl advcl parataxis appos punct")
# Tokens. No view has a longer name.
LONGEST_VIEWPOINT = 16


def _is_view(word: str) -> bool:
    return word in VIEW_NOUNS or bool(_GERMAN_VIEW.fullmatch(word))


def _skip(words: Sequence[str], start: int, skipped: frozenset[str]) -> int:
    while start < len(words) and words[start] in skipped:
        start += 1
    return start


def head_end(words: Sequence[str]) -> int:
    """Where the phrase that names the picture ends, as after "a top plan view". 0 if the caption has none."""
    end = 0
    for i, word in enumerate(words[:LONGEST_VIEWPOINT]):
        hyphenated = "-" in words[max(0, i - 1) : i + 2] and i > 0
        if word in PICTURE_NOUNS or _is_view(word):
            end = i + 1
        elif not hyphenated and (word in (";", ".") or (word in LINKS | ENDS and i > 0) or (end and word == ",")):
            if words[end - 1 : end] == ["vue"] and word in ("de", "en", "d'", "du"):  # vue de dessus, vue en coupe
                return i + 2
            break
        elif words[end - 1 : end] == ["vue"] and word == "en":
            return i + 2
    return end


def viewpoints(doc: Doc, words: Sequence[str], count: int) -> list[Span]:
    """The view that a caption names, or one for each of `count` figures if it says "respectively"."""
    end = head_end(words)
    start = _skip(words, 0, ARTICLES | QUALIFIERS | {"still", "yet", "slightly", "greatly"})
    if not any(map(_is_view, words[start:end])):
        return []
    if count > 1:
        cuts = [start - 1, *(i for i in range(start, end) if words[i] in (",", "and", "und", "et")), end]
        pieces = [doc[_skip(words, a + 1, ARTICLES) : b] for a, b in zip(cuts, cuts[1:], strict=False) if b > a + 1]  # noqa: RUF007
        if len(pieces) == count:
            return pieces
    return [doc[start:end]]


def _is_bare_noun_phrase(words: Sequence[str], start: int) -> bool:
    end = _phrase_end(words, start)
    closed = end == len(words) or words[end] in (
        ",",
        ";",
        ".",
        "of",
        "showing",
        "according",
        "shown",
        "embodying",
        "in",
    )
    return closed and 0 < end - start < 6 and not words[end - 1].endswith(("ed", "open", "off"))


def _phrase_end(words: Sequence[str], start: int) -> int:
    for i in range(start, len(words)):
        word, following = words[i], words[i + 1] if i + 1 < len(words) else ""
        if i > start and ("-" in (words[i - 1], following) or words[i - 1] == "with"):
            continue
        ahead = words[_skip(words, i + 1, ARTICLES | QUALIFIERS) :][:1]
        empty_tail = (
            not ahead or ahead[0] in _THE_INVENTION or ahead[0].endswith("'s") or FIGURE_WORDS.fullmatch(ahead[0])
        )
        # "Collar with clasp" is the name of one thing; "the collar with the clasp open" is not.
        names_more = word == "with" and following not in ARTICLES and _is_bare_noun_phrase(words, i + 1)
        names_more |= word == "to" and words[i - 1].endswith("able")
        participle = word.endswith("ed") and not word.endswith("eed") and len(word) > 5 and following in ENDS | {"like"}
        if (
            word in ",;:.("
            or FIGURE_WORDS.fullmatch(word)
            or (i > start and (participle or (word in ENDS and not names_more)))
        ):
            return i
        if word in ("of", "for", "and", "der", "des", "de") and (empty_tail or following in ENDS - {"bearing"}):
            return i
        if words[i : i + 3] in (["or", "portion", "thereof"], ["or", "a", "portion"], ["and", "/", "or"]):
            return i
        if i > start and (word.isdigit() or (word == "and" and following in ARTICLES)):
            return i
    return len(words)


def _subtree_end(dependencies: Sequence[Dependency], start: int, limit: int) -> int:
    """Where the noun phrase that begins at `start` ends: before the first clause that hangs on it."""
    noun = start
    while start <= dependencies[noun].head - 1 < limit and dependencies[noun].head - 1 > noun:
        noun = dependencies[noun].head - 1
    for i in range(noun + 1, limit):
        ancestor = i
        while ancestor > noun and dependencies[ancestor].relation.partition(":")[0] not in _CLAUSES:
            ancestor = dependencies[ancestor].head - 1
        if ancestor != noun and dependencies[i].word != "-":
            return i
    return limit


def depicted(doc: Doc, words: Sequence[str], dependencies: Sequence[Dependency] = ()) -> Span | None:
    """The object that a caption names. A dependency parse, token for token, may end the phrase sooner."""
    start = head_end(words)
    if start:
        # Asides such as "taken along line 2-2" may come between the view and its object.
        links = (i for i in range(start, len(words) - 1) if words[i] in LINKS and words[i - 1] != "-")
        link = next((i for i in links if not FIGURE_WORDS.fullmatch(words[i + 1])), None)
        if link is None or {"thereof", ";", "being", "which", "environment", "condition", "state", "position"} & set(
            words[start:link]
        ):
            return None
        start = link + 1
    while True:
        core = _skip(words, start, ARTICLES | QUALIFIERS | {"and", ",", "of"})
        place = _skip(words, core, PLACES | {"and", ",", "-"})
        if place > core and words[place : place + 1] == ["of"]:
            start = place + 1
            continue
        end = _phrase_end(words, core)
        cut = next((i for i in range(core, end) if words[i] in _OF), end)
        if words[core : core + 1] in (["portion"], ["area"]) and words[core + 1 : core + 2] != ["of"]:
            return None
        # "Bumper design" and "body part" name things, where "design" and "part" alone do not.
        names_thing = cut - core > 1 and words[cut - 1] in ("design", "part") and words[core] not in PLACES
        if cut > core and words[cut - 1] in STAND_INS | PICTURE_NOUNS and not names_thing:
            if cut < len(words) and words[cut] in _OF:
                start = cut + 1
                continue
            if cut - core == 1 or words[cut - 1] in ("portion", "area", "image", "embodiment", "detail", "view"):
                return None
        if end > core and dependencies:
            end = _subtree_end(dependencies, core, end)
        if end > core + 1 and words[end - 1] in ("design", "embodiment"):
            end -= 1
        return doc[core:end] if end > core and words[core] not in (ENDS - {"bearing"}) | {"how", "what"} else None
