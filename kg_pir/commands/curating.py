"""The commands that change and explain classes, and that correct figures."""

import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from kg_pir.asking.naming import local_name
from kg_pir.commands import printing
from kg_pir.errors import InputError, UsageError
from kg_pir.report import counted
from kg_pir.stores.collection import Collection


def _short(store: Collection, iri: str | None) -> str:
    """A class or a figure as a person would name it."""
    if iri and iri.startswith(f"{store.base}document/"):
        return unquote(iri.removeprefix(f"{store.base}document/").replace("/figure/", ":"))
    return local_name(iri) if iri else ""


def _report(store: Collection, result: dict[str, Any], options: Namespace, done: str) -> None:
    moves = [
        {name: _short(store, move[name]) for name in ("figure", "old", "new")} | {"reason": move["reason"]}
        for move in result["moves"]
    ]
    if moves and (options.dry_run or options.format):
        printing.print_records(moves, options.format)
    arrivals = ", ".join(f"{count:,} to {name}" for name, count in Counter(move["new"] for move in moves).most_common())
    said = [
        f"{counted(len(moves), 'figure')} {'would move' if options.dry_run else 'moved'}"
        + f" ({arrivals})" * bool(moves)
    ]
    if (linked := result["figures_with_concepts"]) is not None:
        said.append(f"{counted(linked, 'figure')} with concepts")
    outcome = "dry run, nothing changed" if options.dry_run else done
    print(
        printing.printable(f"{result['name']}: {outcome}; {'; '.join(said)}"),
        file=sys.stderr if options.format or options.dry_run else sys.stdout,
    )


def add(store: Collection, options: Namespace) -> None:
    content = options.file.read_bytes()
    try:
        _report(
            store, store.add_extension(content, options.name or options.file.stem, options.dry_run), options, "added"
        )
    except InputError as error:
        raise InputError(f"{options.file}: {error}") from None


def remove(store: Collection, options: Namespace) -> None:
    known = {extension["name"] for extension in store.extensions()}
    name = options.name if options.name in known else Path(options.name).stem
    _report(store, store.remove_extension(name, options.dry_run), options, "removed")


def extensions(store: Collection, options: Namespace) -> None:
    printing.print_records(store.extensions(), options.format)


def tree(store: Collection, options: Namespace) -> None:
    for entry in store.classes(options.language):
        print(printing.printable(f"{entry['figures']:9,}  {'  ' * entry['depth']}{entry['name']}  ({entry['label']})"))


def explain(store: Collection, options: Namespace) -> None:
    found = store.explain_class(options.figure)
    machine, cue = found["machine"], found["cue"]
    lines = {
        "Class": f"{_short(store, found['class']) or 'none'}, because {found['reason']}",
        "Caption": found["caption"] or "none",
        "Cue": f'"{cue["words"]}" suggests {_short(store, cue["class"])} ({cue["confidence"]})' if cue else "none",
        "Picture": ", ".join(f"{_short(store, look['class'])} {look['probability']:.2f}" for look in found["looks"])
        or "no embedding",
        "Machine": f"{_short(store, machine['class'])} ({machine['confidence']})",
    }
    for name, line in lines.items():
        print(printing.printable(f"{name + ':':9}{line}"))


def suggest(store: Collection, options: Namespace) -> None:
    printing.print_records(store.suggest_cues(options.limit), options.format)


def correct(store: Collection, options: Namespace) -> None:
    result = store.correct(options.figure, options.kind, *options.values, author=options.author)
    print(
        f"{_short(store, result['figure'])}: corrected; `kg-pir undo {local_name(result['correction'])}` takes it back"
    )


def corrections(store: Collection, options: Namespace) -> None:
    found = store.corrections(options.figure)
    named = [entry | {"iri": local_name(entry["iri"]), "figure": _short(store, entry["figure"])} for entry in found]
    printing.print_records([{"correction": entry.pop("iri")} | entry for entry in named], options.format)


def undo(store: Collection, options: Namespace) -> None:
    name = options.correction or next((entry["iri"] for entry in store.corrections() if not entry["undone"]), None)
    if not name:
        raise UsageError("there is no correction to undo")
    store.undo(name, options.author)
    print(printing.printable(f"{local_name(name)}: undone"))
