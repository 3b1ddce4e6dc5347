"""Documents, figures, classes and corrections as plain dictionaries, which the JSON API gives as they are."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any
from urllib.parse import unquote

from kg_pir.asking.naming import Query, local_name
from kg_pir.descriptors.versions import VERSIONS
from kg_pir.errors import NotFoundError
from kg_pir.graph.recognitions import chart_of
from kg_pir.graph.terms import iri
from kg_pir.graph.vocabulary import CORRECTIONS, DCTERMS, EXTENSIONS, PIR, RDF, RDFS, SKOS
from kg_pir.model import Flowchart
from kg_pir.notation import labels
from kg_pir.notation.codes import SCHEMES
from kg_pir.notation.numbers import natural_order

Record = dict[str, Any]
# Figures shown for each class.
SAMPLES = 6
# Paragraphs given for a numeral.
MENTIONS = 5
_FIGURE = {
    "label": PIR.label,
    "class": PIR.category,
    "confidence": PIR.categoryConfidence,
    "caption": PIR.caption,
    "image": PIR.image,
    "sheet": PIR.sheet,
    "region": PIR.region,
}
_SHEET = {"page": PIR.page, "rotation": PIR.rotation, "image": PIR.sheetImage, "file": PIR.sourceName}
_NODE = {"shape": PIR.shape, "text": PIR.text, "numeral": PIR.numeral, "place": PIR.place}
_MOLECULE = {"smiles": PIR.smiles, "inchi": PIR.inchi, "inchi_key": PIR.inchiKey, "confidence": PIR.confidence}
_STROKE = {"type": PIR.strokeType, "points": PIR.points} | {
    shape: PIR[f"{shape}Confidence"] for shape in ("line", "circle", "polygon")
}
_DOCUMENT = {
    "number": PIR.number,
    "identifier": DCTERMS.identifier,
    "title": DCTERMS.title,
    "file": PIR.sourceName,
    "issued": DCTERMS.issued,
    "filed": PIR.filingDate,
    "priority": PIR.priorityDate,
    "family": PIR.family,
}


def listed(iris: Iterable[str]) -> str:
    return " ".join(str(iri(value)) for value in dict.fromkeys(iris))


class Facts:
    """All that the graph says of some subjects, less their descriptors."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._values: dict[tuple[str, str], list[Any]] = defaultdict(list)

    def load(self, pattern: str) -> None:
        """The pattern binds ?s. English values come first."""
        skipped = ", ".join(f"pir:{name}" for name in (*VERSIONS, "description", "molfile"))
        rows = self._query(
            f"SELECT DISTINCT ?s ?p ?o (LANG(?o) AS ?language) {{ {pattern} LATERAL {{ ?s ?p ?o FILTER(?p "
            f"NOT IN ({skipped})) }} }}"
        )
        for row in sorted(rows, key=lambda row: (row["language"] != "en", str(row["o"]))):
            if row["o"] not in (values := self._values[row["s"], row["p"]]):
                values.append(row["o"])

    def all(self, subject: str, predicate: Any) -> list[Any]:
        return self._values.get((subject, predicate.value), [])

    def one(self, subject: str, predicate: Any) -> Any:
        return next(iter(self.all(subject, predicate)), None)

    def record(self, subject: str, fields: dict[str, Any]) -> Record:
        return {"iri": subject} | {name: self.one(subject, predicate) for name, predicate in fields.items()}

    def having(self, class_: Any) -> list[str]:
        return [
            subject
            for (subject, key), values in self._values.items()
            if key == RDF.type.value and class_.value in values
        ]

    def names(self, subject: str, predicate: Any, naming: Any = RDFS.label) -> list[str]:
        return [self.one(node, naming) or local_name(node) for node in self.all(subject, predicate)]


def _in_order(figures: Iterable[Record]) -> list[Record]:
    return sorted(
        figures, key=lambda figure: (not figure["label"], labels.parts(str(figure["label"] or "")), figure["iri"])
    )


def _related(query: Query, pattern: str) -> list[Record]:
    """The documents that a pattern binds to ?other, whether or not the store has them."""
    rows = query(f"""SELECT * {{ {pattern} LATERAL {{
        OPTIONAL {{ ?other owl:sameAs? ?held . ?held pir:number ?number OPTIONAL {{ ?held dcterms:title ?title }} }}
        OPTIONAL {{ ?other rdfs:label ?label }} }} }} LIMIT 5000""")
    found = {
        row["other"]: {
            "iri": row["held"],
            "number": row["number"] or row["label"] or row["other"],
            "title": row["title"],
        }
        for row in rows
    }
    return sorted(found.values(), key=lambda record: (not record["iri"], record["number"]))


def document(query: Query, name: str) -> Record:
    facts, node = Facts(query), iri(name)
    links = "|".join(f"pir:{name}" for name in ("applicant", "inventor", *SCHEMES))
    facts.load(f"{{ BIND({node} AS ?s) }} UNION {{ ?s pir:document {node} }} UNION {{ {node} {links} ?s }}")
    if name not in facts.having(PIR.Document):
        raise NotFoundError(f"the store has no document {name}")
    sheets = (facts.record(sheet, _SHEET) for sheet in facts.having(PIR.Sheet))
    return facts.record(name, _DOCUMENT | {"abstract": DCTERMS.abstract, "claims": PIR.claims}) | {
        "applicants": facts.names(name, PIR.applicant),
        "inventors": facts.names(name, PIR.inventor),
        **{scheme: facts.names(name, PIR[scheme], SKOS.notation) for scheme in SCHEMES},
        "figures": _in_order(facts.record(figure, _FIGURE) for figure in facts.having(PIR.Figure)),
        "sheets": sorted(sheets, key=lambda sheet: (natural_order(sheet["file"] or ""), sheet["page"] or 0)),
        "cites": _related(query, f"{node} pir:cites ?other"),
        "cited_by": _related(query, f"?cited owl:sameAs? {node} LATERAL {{ ?other pir:cites ?cited }}"),
        "relatives": _related(
            query, f"{node} pir:family ?f LATERAL {{ ?other pir:family ?f }} FILTER(?other != {node})"
        ),
    }


def documents(query: Query, limit: int, offset: int) -> list[Record]:
    page = f"SELECT ?s {{ ?s a pir:Document FILTER(isIRI(?s)) }} ORDER BY ?s LIMIT {limit:d} OFFSET {offset:d}"
    facts = Facts(query)
    facts.load(f"{{ {page} }}")
    return [facts.record(name, _DOCUMENT) for name in sorted(facts.having(PIR.Document))]


def _recognised(facts: Facts, figure: str) -> Record:
    def pieces(link: Any, fields: dict[str, Any]) -> list[Record]:
        return [facts.record(piece, fields) for piece in sorted(facts.all(figure, link), key=natural_order)]

    names, chart = chart_of(figure, facts.all)
    return {
        "nodes": [facts.record(name, _NODE) for name in names],
        "edges": list(map(asdict, chart.edges)),
        "structure": facts.one(figure, PIR.structureStatus),
        "molecules": [one | {"r_groups": facts.all(one["iri"], PIR.rGroup)} for one in pieces(PIR.molecule, _MOLECULE)],
        "strokes": pieces(PIR.stroke, _STROKE),
    }


def figure(query: Query, name: str) -> Record:
    facts, node = Facts(query), iri(name)
    links = "pir:document|pir:sheet|pir:part|pir:parse|pir:discussedIn|pir:refersTo|pir:namesConcept"
    links += "|pir:textPage|pir:node|pir:edge|pir:molecule|pir:stroke"
    facts.load(f"{{ BIND({node} AS ?s) }} UNION {{ {node} {links} ?s }}")
    if name not in facts.having(PIR.Figure):
        raise NotFoundError(f"the store has no figure {name}")
    owner, sheet = facts.one(name, PIR.document), facts.one(name, PIR.sheet) or facts.one(name, PIR.textPage)
    parts = (
        facts.record(part, {"numeral": PIR.numeral, "name": PIR.name}) | {"regions": facts.all(part, PIR.region)}
        for part in facts.all(name, PIR.part)
    )
    paragraphs = (
        facts.record(node, {"position": PIR.position, "text": PIR.text}) for node in facts.all(name, PIR.discussedIn)
    )
    rotations = [*facts.all(name, PIR.rotation), *facts.all(sheet, PIR.rotation), 0]
    more = {"viewpoint": PIR.viewpoint, "depicts": PIR.depicts, "subject": PIR.subject, "words": PIR.text}
    return facts.record(name, _FIGURE | more) | {
        "rotation": rotations[0],
        "is_prior_art": bool(facts.one(name, PIR.isPriorArt)),
        "cue": facts.one(facts.one(name, PIR.parse), PIR.decidingWords),
        "concepts": facts.names(name, PIR.namesConcept, SKOS.prefLabel),
        "document": owner and facts.record(owner, _DOCUMENT),
        "sheet": sheet and facts.record(sheet, _SHEET),
        "parts": sorted(parts, key=lambda part: natural_order(str(part["numeral"]))),
        "paragraphs": sorted(paragraphs, key=lambda paragraph: paragraph["position"] or 0),
        "refers_to": _in_order(facts.record(other, _FIGURE) for other in facts.all(name, PIR.refersTo)),
        **_recognised(facts, name),
    }


def flowchart(query: Query, name: str) -> tuple[Flowchart, str]:
    """A figure's chart, which may have no nodes, and its title."""
    facts, node = Facts(query), iri(name)
    facts.load(f"{{ BIND({node} AS ?s) }} UNION {{ {node} pir:node|pir:edge ?s }}")
    if name not in facts.having(PIR.Figure):
        raise NotFoundError(f"{name} is no figure of the store: name one as in EP1000000A1:3")
    label = facts.one(name, PIR.label)
    return chart_of(name, facts.all)[1], f"FIG. {label}" if label else ""


def mentions(query: Query, figure: str, numeral: str) -> list[Record]:
    """The first paragraphs of the description that hold a numeral of the figure."""
    sought = re.compile(rf"(?<![A-Za-z\d.\[]){re.escape(numeral)}(?![A-Za-z\d]|\.\d)")
    rows = query(f"SELECT ?text {{ {iri(figure)} pir:document/pir:description ?text }} LIMIT 1")
    paragraphs = (paragraph for row in rows for paragraph in str(row["text"]).split("\n"))
    return [{"position": n, "text": text} for n, text in enumerate(paragraphs, 1) if sought.search(text)][:MENTIONS]


def classes(query: Query, language: str) -> list[Record]:
    """Each class after its parent. One with two parents stands under both."""
    under = "?class rdfs:subClassOf* pir:Figure"
    rows = query(f"""SELECT ?class ?p ?o (LANG(?o) AS ?language) {{ {under} LATERAL {{
        VALUES ?p {{ rdfs:label skos:definition rdfs:subClassOf pir:cue }} ?class ?p ?o }} }} ORDER BY ?o""")
    values = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row["language"] != language, row["language"] != "en")):
        values[row["class"], local_name(row["p"])].append(row["o"])
    counts = query(f"SELECT ?class (COUNT(*) AS ?n) {{ {under} LATERAL {{ ?figure a ?class }} }} GROUP BY ?class")
    samples = query(f"""SELECT * {{ {under} LATERAL {{ SELECT ?class ?figure ?image
        {{ ?figure pir:category ?class LATERAL {{ ?figure pir:image ?image }} }} LIMIT {SAMPLES} }} }}""")
    count_of, members = {row["class"]: row["n"] for row in counts}, sorted({row["class"] for row in rows})

    def branch(name: str, above: tuple[str, ...]) -> list[Record]:
        record = {
            "iri": name,
            "name": local_name(name),
            "label": next(iter(values[name, "label"]), local_name(name)),
            "definition": next(iter(values[name, "definition"]), None),
            "parent": above[-1] if above else None,
            "depth": len(above),
            "figures": count_of.get(name, 0),
            "cues": values[name, "cue"],
            "samples": [{"iri": row["figure"], "image": row["image"]} for row in samples if row["class"] == name],
        }
        children = [child for child in members if name in values[child, "subClassOf"] and child not in (*above, name)]
        return [record, *(below for child in children for below in branch(child, (*above, name)))]

    return branch(PIR.Figure.value, ())


def extensions(query: Query) -> list[Record]:
    rows = query(f"""SELECT ?g (SUM(IF(?p = rdfs:subClassOf, 1, 0)) AS ?classes) (SUM(IF(sameTerm(?o,
    skos:Concept), 1, 0)) AS ?concepts)
        (COUNT(*) AS ?statements) {{ GRAPH ?g {{ }} FILTER(STRSTARTS(STR(?g), "{EXTENSIONS}"))
        LATERAL {{ GRAPH ?g {{ ?s ?p ?o }} }} }} GROUP BY ?g ORDER BY ?g""")
    return [{"name": unquote(row.pop("g").removeprefix(EXTENSIONS))} | row for row in rows]


def corrections(query: Query, figure: str | None, limit: int) -> list[Record]:
    """The newest first."""
    which = f"BIND({iri(figure)} AS ?was)" if figure else ""
    rows = query(f"""SELECT ?iri ?kind ?author ?time ?undone (MIN(?was) AS ?figure)
        (GROUP_CONCAT(DISTINCT STR(?new)) AS ?value) (GROUP_CONCAT(DISTINCT STR(?old)) AS ?replaced) {{
        {which} LATERAL {{ GRAPH {CORRECTIONS} {{
            ?iri pir:corrects ?was ; rdfs:label ?kind ; rdf:value ?new ; prov:generatedAtTime ?time ;
                 prov:wasAttributedTo/rdfs:label ?author .
            OPTIONAL {{ ?iri pir:replaces ?old }} OPTIONAL {{ ?iri prov:invalidatedAtTime ?undone }} }} }}
        }} GROUP BY ?iri ?kind ?author ?time ?undone ORDER BY DESC(?iri) LIMIT {limit:d}""")
    return list(rows)


def review_queue(query: Query, limit: int) -> list[Record]:
    """The figures whose class or label the machine is least sure of."""
    return list(
        query(f"""SELECT ?iri ?number ?label ?class ?caption ?image ?confidence ?doubt {{
        {{ SELECT * {{
            {{ ?iri pir:categoryConfidence ?confidence FILTER(?confidence < 0.95) BIND("class" AS ?doubt) }}
            UNION {{ ?iri pir:labelConfidence ?confidence FILTER(?confidence < 0.7) BIND("label" AS ?doubt) }}
            LATERAL {{ ?iri pir:image ?image }}
        }} ORDER BY ?confidence ?iri LIMIT {limit:d} }}
        LATERAL {{ OPTIONAL {{ ?iri pir:document/pir:number ?number }} OPTIONAL {{ ?iri pir:label ?label }}
            OPTIONAL {{ ?iri pir:category ?class }} OPTIONAL {{ ?iri pir:caption ?caption }} }}
        }} ORDER BY ?confidence ?iri""")
    )
