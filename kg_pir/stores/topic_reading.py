"""Makes a topic of a file or of pasted text, which may be an unfiled invention. Only its terms and descriptors are
kept."""

import re
import time
from dataclasses import replace
from pathlib import Path

from kg_pir.descriptors.meaning import encoder
from kg_pir.errors import InputError, LimitError
from kg_pir.graph.folder import Folder
from kg_pir.model import Delivery, Description, Document, Source, Text, Topic
from kg_pir.priorart.topics import texts_in, topic_from
from kg_pir.publications.merging import placed_figures, placed_sheets, publications, stem_of
from kg_pir.readers.encoding import decoded
from kg_pir.readers.running_text import language_of
from kg_pir.settings import MEGABYTE, Settings, cores
from kg_pir.stores.collection import content_of

# Characters. A first line no longer than this, with more after it, is a title.
LONGEST_TITLE = 200


def of_text(text: str) -> Delivery:
    first, _, rest = (text := text.strip().removeprefix("\ufeff")).partition("\n")
    title, body = (first, rest) if rest.strip() and len(first) <= LONGEST_TITLE else ("", text)
    titles, abstracts = (
        (Text(own.strip(), language_of(text)),) if re.search(r"\w", own) else () for own in (title, body)
    )
    return Delivery([Document(Source.FILE_NAME, titles=titles, abstracts=abstracts)])


def of_file(path: Path, folder: Folder, settings: Settings) -> Delivery:
    """Reads it as an ingest would, but keeps no picture and files nothing. Plain text is taken as if pasted."""
    from kg_pir.pipeline import Ingestion  # with the image libraries

    if path.suffix.lower() in (".txt", ".md"):
        most = settings.image_megabytes * MEGABYTE
        if len(content := content_of(path, most + 1)) > most:
            raise InputError("it is larger than the setting image_megabytes allows")
        if not (text := decoded(content)).startswith(("HHHH", "PATN")):
            return of_text(text)
    read, deadline = Delivery(), time.monotonic() + settings.page_seconds

    def collect(batch: Delivery) -> None:
        read.documents.extend(batch.documents)
        read.descriptors.update(batch.descriptors)
        if len({stem_of(reading) for reading in read.documents if reading.number}) > 1:
            raise InputError("it holds several publications, and a topic is one")

    def watch(share: float, name: str) -> None:
        if time.monotonic() > deadline:
            raise LimitError(
                f"stopped after {settings.page_seconds:g} s: the setting page_seconds allows a topic no more"
            )

    ingestion = Ingestion(
        folder, settings, "patents", cores(), lambda *_: False, lambda *_: None, collect, watch, recognises=False
    )
    if problems := [problem for outcome in ingestion.run([path]) for problem in outcome.problems]:
        raise InputError(problems[0])
    return read


def topic_in(delivery: Delivery, base: str, settings: Settings) -> Topic:
    """In a worker, since it loads the model."""
    readings = [
        replace(reading, number=next((one.number for one in delivery.documents if one.number), None))
        for reading in delivery.documents
    ]
    if not readings:
        raise InputError("nothing in it could be read")
    (publication,) = publications(readings)
    shown = placed_figures(placed_sheets(publication), Description())
    figures = {
        placed.figure.label or f"#{n}": delivery.descriptors[placed.figure.image] for n, placed in enumerate(shown, 1)
    }
    texts = texts_in(publication.document)
    model = encoder(settings) if any(texts.values()) else None
    topic = topic_from(publication.document, base, model.meaning(texts) if model else None, figures)
    if not (topic.terms or topic.figures):
        raise InputError("it has neither words nor drawings")
    return topic
