"""The commands that move RDF in and out, and that check it."""

import sys
from argparse import Namespace

from kg_pir.commands import printing
from kg_pir.errors import SOME_REFUSED, InputError, UsageError
from kg_pir.query.request import RDF_FORMATS
from kg_pir.report import counted
from kg_pir.stores.local import Store


def load(store: Store, options: Namespace) -> int:
    status = 0
    for file in options.files:
        try:
            store.import_rdf(file, RDF_FORMATS.get(options.format), options.graph)
            print(f"{file}: imported")
        except InputError as error:
            print(f"{file}: refused: {error}", file=sys.stderr)
            status = SOME_REFUSED
    return status


def export(store: Store, options: Namespace) -> None:
    if options.images and sys.stdout.isatty():
        raise UsageError("an export with images is a ZIP file: send it to one, as in > store.zip")
    store.export(
        sys.stdout.buffer, options.format, document=options.document, images=options.images, terms=options.terms
    )


def validate(store: Store, options: Namespace) -> int:
    if violations := store.validate():
        printing.print_records(violations, options.format)
    print(counted(len(violations), "violation") if violations else "the store conforms to the shapes", file=sys.stderr)
    return int(bool(violations))
