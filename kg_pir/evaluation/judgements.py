"""Reads a relevance file: TREC qrels, or a table of files and their groups."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from kg_pir.errors import InputError
from kg_pir.readers.encoding import decoded
from kg_pir.readers.tables import csv_rows

_QREL = re.compile(r"(\S+)\s+(?:Q?\d+\s+)?(\S+)\s+(-?\d+)")
_NAME_COLUMNS = ("file", "filename", "image", "figure", "document", "name")


@dataclass
class Topic:
    name: str
    relevant: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)  # they count neither way


def _from_qrels(lines: dict[int, str]) -> list[Topic]:
    topics: dict[str, Topic] = {}
    for number, line in lines.items():
        if not (match := _QREL.fullmatch(line)):
            raise InputError(
                f"line {number} is not TOPIC 0 ITEM GRADE, and the first line names no columns file and group"
            )
        topic = topics.setdefault(match[1], Topic(match[1]))
        topic.relevant |= {match[2]} if int(match[3]) > 0 else set()
    return list(topics.values())


def _from_groups(lines: list[str]) -> list[Topic]:
    """Each member of a group is a topic. Where a column names the patent, a topic's own does not count."""
    header, *rows = csv_rows("\n".join(lines))
    columns = [name.strip().lower() for name in header]
    if not (key := next((name for name in _NAME_COLUMNS if name in columns), None)):
        raise InputError(f"no column is named {', '.join(_NAME_COLUMNS[:-1])} or {_NAME_COLUMNS[-1]}")
    entries = [dict(zip(columns, map(str.strip, row), strict=False)) for row in rows]
    entries = [entry for entry in entries if entry.get(key)]
    members = defaultdict(set)
    for entry in entries:
        for column in ("group", "patent"):
            members[column, entry.get(column, "").casefold()].add(entry[key])
    topics = []
    for entry in (entry for entry in entries if entry.get("group")):
        own = {entry[key], *(members["patent", entry["patent"].casefold()] if entry.get("patent") else ())}
        topics.append(Topic(entry[key], members["group", entry["group"].casefold()] - own, own))
    return topics


def read_judgements(content: bytes) -> list[Topic]:
    """The topics that have a relevant item."""
    numbered = enumerate(decoded(content).splitlines(), 1)
    lines = {n: line.strip(" ") for n, line in numbered if line.strip(" \t,;") and not line.startswith("#")}
    is_table = re.search(r'(?i)(^|[,;\t])\s*"?group"?\s*($|[,;\t])', next(iter(lines.values()), ""))
    topics = (
        _from_groups(list(lines.values())) if is_table else _from_qrels({n: line.strip() for n, line in lines.items()})
    )
    if not (topics := [topic for topic in topics if topic.relevant - {topic.name}]):
        raise InputError("it holds no topic with a relevant item")
    return topics


def read_run(content: bytes) -> dict[str, list[tuple[str, float]]]:
    """For each topic, its items and scores from the best down."""
    hits = defaultdict(list)
    for number, line in enumerate(decoded(content).splitlines(), 1):
        try:
            if fields := line.split():
                hits[fields[0]].append((fields[2], float(fields[4])))
        except IndexError, ValueError:
            raise InputError(f"line {number} of the run is not TOPIC Q0 ITEM RANK SCORE TAG") from None
    return {topic: sorted(own, key=lambda hit: -hit[1]) for topic, own in hits.items()}
