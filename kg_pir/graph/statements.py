"""A publication as RDF."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import PurePath

from pyoxigraph import Literal, NamedNode, Quad

from kg_pir.captions.extraction import statement_of
from kg_pir.captions.parsing import parse_caption
from kg_pir.graph.recognitions import statements_of
from kg_pir.graph.terms import classification_node, decimal_literal, image_node, minted, region_literal
from kg_pir.graph.vocabulary import DCTERMS, OWL, PIR, RDF, RDFS, SKOS, XSD
from kg_pir.model import Caption, Correction, Description, Role
from kg_pir.notation import labels
from kg_pir.notation.codes import SCHEMES, places_above
from kg_pir.publications.correcting import corrected
from kg_pir.publications.merging import (
    PlacedFigure,
    PlacedSheet,
    Publication,
    described_labels,
    placed_figures,
    placed_sheets,
)

EPO = "http://data.epo.org/linked-data/"


@lru_cache(maxsize=4096)
def _places(base: str, scheme: str, code: str) -> tuple[list[NamedNode], list[Quad]]:
    """A code and the places above it, with what is to be said of them."""
    codes = places_above(scheme, code)
    nodes = [classification_node(base, scheme, place) for place in codes]
    quads = [Quad(node, SKOS.broader, above) for node, above in zip(nodes, nodes[1:], strict=False)]  # noqa: RUF007
    for node, place in zip(nodes, codes, strict=True):
        quads += [Quad(node, RDF.type, PIR.Classification), Quad(node, SKOS.notation, Literal(place))]
        if scheme == "ipc":
            quads.append(Quad(node, SKOS.exactMatch, NamedNode(f"{EPO}def/ipc/{node.value.rpartition('/')[2]}")))
    return nodes, quads


def _bare(file_name: str) -> str:
    return PurePath(file_name).stem.upper()


class Statements:
    """What is said of one publication (`own`), and of the parties and codes that it shares with others (`shared`)."""

    def __init__(
        self, base: str, publication: Publication, description: Description, corrections: Sequence[Correction]
    ) -> None:
        self._base, self._publication, self._description, self._corrections = (
            base,
            publication,
            description,
            corrections,
        )
        self._document = publication.document
        self.node = minted(base, "document", publication.key)
        self.own: list[Quad] = []
        self.shared: list[Quad] = []
        # For each thing whose IRI may change, a name that does not.
        self.anchors = {f"file-{reading.file_hash[:12]}": self.node.value for reading in publication.readings}
        self._figures: dict[str, NamedNode] = {}
        self._molfiles = {
            _bare(reading.file_name): reading.structure for reading in publication.readings if reading.structure
        }
        self._bibliography()
        self._links()
        self._drawings()

    def _say(self, subject: NamedNode, predicate: NamedNode, *objects: NamedNode | Literal) -> None:
        self.own += [Quad(subject, predicate, value) for value in objects]

    def _under(self, *steps: str) -> NamedNode:
        return minted(self.node.value + "/", *steps)

    def _words(self, text: str) -> Literal:
        return Literal(text, language=self._document.language)

    def _bibliography(self) -> None:
        document, node = self._document, self.node
        self._say(node, RDF.type, PIR.Document)
        self._say(node, PIR.sourceName, *(Literal(reading.file_name) for reading in self._publication.readings))
        self._say(node, DCTERMS.identifier, *[Literal(document.identifier)] * bool(document.identifier))
        if document.number:
            self._say(node, PIR.number, Literal(str(document.number)))
            if document.number.office == "EP" and document.number.kind:
                self._say(
                    node,
                    OWL.sameAs,
                    NamedNode(f"{EPO}data/publication/EP/{document.number.serial}/{document.number.kind}/-"),
                )
        for predicate, texts in (
            (DCTERMS.title, document.titles),
            (DCTERMS.abstract, document.abstracts),
            (PIR.claims, document.claims),
        ):
            self._say(node, predicate, *(Literal(text.value, language=text.language) for text in texts))
        if document.description:
            self._say(node, PIR.description, self._words("\n".join(document.description)))
        earliest = min(
            (claim.date for claim in document.priorities if claim.date), key=lambda date: date.day, default=None
        )
        for predicate, date in (
            (DCTERMS.issued, document.issued),
            (PIR.filingDate, document.filed),
            (PIR.priorityDate, earliest),
        ):
            if date:
                self._say(node, predicate, Literal(date.day, datatype=XSD.date))
                self._say(node, PIR.partialDate, *[predicate] * date.partial)

    def _link(self, predicate: NamedNode, target: NamedNode, class_: NamedNode | None, label: str) -> None:
        self._say(self.node, predicate, target)
        self.shared += [Quad(target, RDFS.label, Literal(label)), *([Quad(target, RDF.type, class_)] if class_ else [])]

    def _links(self) -> None:
        document, base = self._document, self._base
        for predicate, names in ((PIR.applicant, document.applicants), (PIR.inventor, document.inventors)):
            for name in names:
                words = re.findall(r"\w+", unicodedata.normalize("NFKC", name).casefold().replace(".", ""))
                self._link(predicate, minted(base, "party", "-".join(words)), PIR.Party, name)
        claimed = [(PIR.priority, claim.number) for claim in document.priorities]
        for predicate, number in [(PIR.application, document.application), *claimed]:
            if number:
                self._link(predicate, minted(base, "application", number), PIR.Application, number)
        for cited in document.cites:
            self._link(PIR.cites, minted(base, "document", str(cited)), None, str(cited))
        for scheme in SCHEMES:
            for code in getattr(document, scheme):
                nodes, quads = _places(base, scheme, code)
                self._say(self.node, PIR[scheme], *nodes[:1])
                self._say(self.node, PIR.classifiedUnder, *nodes)
                self.shared += quads

    def _drawings(self) -> None:
        description = self._description
        sets = placed_sheets(self._publication)
        for placed_sheet in chain(*sets):
            self._sheet(placed_sheet)
        shown = corrected(placed_figures(sets, description), chain(*sets), self._corrections)
        told = {
            placed.key: described_labels(placed.figure.label, description) for placed in shown if placed.figure.label
        }
        for key, names in told.items():
            self._figures = dict.fromkeys(names, self._under("figure", key)) | self._figures
        # A sheet that shows figure 7 shows 7A, and one that shows 7A shows something of 7.
        seen = [labels.parts(label) for label in self._figures]
        whole, begun = {number for number, letter, rest in seen if not letter + rest}, {number for number, _, _ in seen}
        unshown = [
            label
            for label in description.captions
            if label not in self._figures and labels.parts(label)[0] not in (begun if label.isdigit() else whole)
        ]
        self._figures |= {label: self._under("figure", label) for label in [*told, *unshown]}
        for placed in shown:
            self._shown(placed)
            self._figure(
                placed.key,
                placed.figure.label,
                told.get(placed.key, []),
                placed.figure.words,
                self._overrides(placed.key) | placed.overrides,
            )
        for label in unshown:
            self._figure(label, label, [label], "", self._overrides(label))
        for name, structure in self._molfiles.items():  # those that no image has taken
            self._figure(name, None, [], "", self._overrides(name))
            self.own += statements_of(self._under("figure", name), structure, self._words)

    def _overrides(self, label: str) -> dict[str, str]:
        """What people said of a figure while no sheet showed it."""
        return {
            correction.kind: correction.value
            for correction in self._corrections
            if not correction.sheet
            and correction.label == label
            and self._publication.key.startswith(correction.document)
        }

    def _sheet(self, placed: PlacedSheet) -> None:
        node = self._under("sheet", placed.key)
        self.anchors[f"sheet-{placed.key}"] = node.value
        self._say(node, RDF.type, PIR.TextPage if placed.sheet.role is Role.TEXT_PAGE else PIR.Sheet)
        self._say(node, PIR.document, self.node)
        self._say(node, PIR.sourceName, *map(Literal, placed.file_names))
        self._say(node, PIR.page, Literal(placed.sheet.page))
        self._say(node, PIR.rotation, Literal(placed.sheet.rotation))
        self._say(node, PIR.sheetImage, image_node(self._base, placed.sheet.image))

    def _shown(self, placed: PlacedFigure) -> None:
        node, figure = self._under("figure", placed.key), placed.figure
        self.anchors |= dict.fromkeys((placed.anchor, *placed.absorbed), node.value)
        page = placed.sheet
        self._say(
            node, PIR.textPage if page.sheet.role is Role.TEXT_PAGE else PIR.sheet, self._under("sheet", page.key)
        )
        # The office's own file of a structure is better than what can be read from its picture.
        given = [self._molfiles.pop(name) for name in map(_bare, page.file_names) if name in self._molfiles]
        if recognition := next(iter(given), figure.recognition):
            self.own += statements_of(node, recognition, self._words)
        self._say(node, PIR.region, region_literal(figure.region))
        self._say(node, PIR.image, image_node(self._base, figure.image))
        if figure.label:
            self._say(node, PIR.labelConfidence, decimal_literal(figure.label_confidence))
        if figure.words:
            self._say(node, PIR.text, self._words(figure.words))
        if figure.rotation is not None:
            self._say(node, PIR.rotation, Literal(figure.rotation))
        for sign in figure.numerals:
            part = self._under("figure", placed.key, "part", sign.text)
            self._say(node, PIR.part, part)
            self._say(part, RDF.type, PIR.Part)
            self._say(part, PIR.numeral, Literal(sign.text))
            self._say(part, PIR.region, region_literal(sign.box))
            if name := self._description.part_names.get(sign.text, ""):
                self._say(part, PIR.name, self._words(name))

    def _figure(self, key: str, label: str | None, told: list[str], words: str, overrides: dict[str, str]) -> None:
        node, description = self._under("figure", key), self._description
        self._say(node, PIR.document, self.node)
        if label:
            self.anchors[f"label-{self._publication.readings[0].file_hash[:12]}-{key}"] = node.value
            self._say(node, PIR.label, Literal(label))
        captions = [description.captions[name] for name in told]
        if "caption" in overrides:
            parsed = parse_caption(label or "", statement_of(overrides["caption"]), self._document.language)
            subjects = [*parsed.depicts, *(other.subject for other in captions)]
            captions = [replace(parsed, subject=next(iter(subjects), None))] * bool(parsed.text)
        caption = captions[0] if captions else None
        if caption:
            self._say(node, PIR.caption, self._words(" ".join(dict.fromkeys(other.text for other in captions))))
            self.own += self._parse(node, caption)
        if (caption and caption.prior_art) or re.search(r"(?im)^\W*(prior|related)\s*art\W*$", words):
            self._say(node, PIR.isPriorArt, Literal(True))
        self._say(node, RDF.type, PIR.Figure, *[PIR.Trademark] * self._document.is_trademark)
        if self._document.is_trademark:
            names = [" ".join(words.split()), *(title.value for title in self._document.titles)]
            self._say(node, PIR.subject, *map(self._words, filter(None, names)))
        if "class" in overrides:
            self._say(node, PIR.correctedCategory, NamedNode(overrides["class"]))
        for position in {
            n for name in {*told, *labels.members(label or "")} for n in description.mentions.get(name, ())
        }:
            paragraph = self._under("paragraph", str(position + 1))
            self._say(node, PIR.discussedIn, paragraph)
            self._say(paragraph, RDF.type, PIR.Paragraph)
            self._say(paragraph, PIR.document, self.node)
            self._say(paragraph, PIR.position, Literal(position + 1))
            self._say(paragraph, PIR.text, self._words(self._document.description[position]))

    def _parse(self, figure: NamedNode, caption: Caption) -> Iterator[Quad]:
        subjects = [caption.subject] if caption.subject else []
        for predicate, phrases in (
            (PIR.viewpoint, caption.viewpoints),
            (PIR.depicts, caption.depicts),
            (PIR.subject, subjects),
        ):
            yield from (Quad(figure, predicate, self._words(phrase)) for phrase in phrases)
        yield from (
            Quad(figure, PIR.refersTo, self._figures[other]) for other in caption.refers_to if other in self._figures
        )
        parse = NamedNode(figure.value + "/parse")
        yield Quad(figure, PIR.parse, parse)
        yield Quad(parse, RDF.type, PIR.CaptionParse)
        for position, dependency in enumerate(caption.dependencies, 1):
            word = NamedNode(f"{parse.value}/{position}")
            yield Quad(parse, PIR.word, word)
            yield Quad(word, RDF.type, PIR.Word)
            yield Quad(word, PIR.position, Literal(position))
            yield Quad(word, PIR.form, Literal(dependency.word))
            yield Quad(word, PIR.partOfSpeech, Literal(dependency.part_of_speech))
            yield Quad(word, PIR.relation, Literal(dependency.relation))
            if dependency.head:
                yield Quad(word, PIR.head, NamedNode(f"{parse.value}/{dependency.head}"))
