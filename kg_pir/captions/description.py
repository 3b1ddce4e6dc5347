"""Everything that a document's text says of its drawings."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cache

from kg_pir.captions.dependencies import DependencyParser
from kg_pir.captions.extraction import find_captions
from kg_pir.captions.parsing import parse_caption
from kg_pir.captions.part_names import find_part_names
from kg_pir.captions.references import find_references
from kg_pir.model import Caption, Description, Document
from kg_pir.notation import labels

_SAME_SUBJECT = re.compile(r"thereof|the same|\bsame\b|davon|derselben|desselben|celui-ci|celle-ci", re.IGNORECASE)


def _with_subjects(captions: dict[str, Caption], title: str | None) -> dict[str, Caption]:
    """A figure that names no object shows that of the figure it cites, or, with "thereof", that of the one before."""
    resolved: dict[str, Caption] = {}
    previous = None
    for label in sorted(captions, key=labels.parts):
        caption = captions[label]
        cited = (resolved[other].subject for other in caption.refers_to if other in resolved)
        subject = next(iter(caption.depicts), None) or next(filter(None, cited), None)
        if not subject and (caption.viewpoints or _SAME_SUBJECT.search(caption.text)):
            subject = previous or title
        resolved[label] = replace(caption, subject=subject)
        previous = subject or previous
    return resolved


def describe_drawings(document: Document, parser: DependencyParser | None = None) -> Description:
    references = cache(lambda text: list(find_references(text)))
    statements = find_captions(document.description, document.drawing_paragraphs, references)
    captions = {
        label: parse_caption(label, statement, document.language, parser) for label, statement in statements.items()
    }
    mentions = defaultdict(list)
    for position, paragraph in enumerate(document.description):
        for label in {label for reference in references(paragraph) for label in reference.labels}:
            # A caption alone is no discussion.
            if label not in captions or len(paragraph) > len(captions[label].text) + 20:
                mentions[label].append(position)
    titles = sorted(document.titles, key=lambda title: title.language != document.language)
    numerals = {sign.text for sheet in document.sheets for figure in sheet.figures for sign in figure.numerals}
    return Description(
        _with_subjects(captions, titles[0].value if titles else None),
        dict(mentions),
        find_part_names(document.description, numerals),
    )
