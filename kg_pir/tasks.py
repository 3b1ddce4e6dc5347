"""What a store can be asked to do besides SPARQL. A task travels as JSON, to a worker or to a server."""

from typing import Annotated, ClassVar, Literal

import msgspec

from kg_pir.errors import UsageError
from kg_pir.model import Recognition

type CorrectionKind = Literal["class", "label", "caption", "rotation", "region", "split", "merge"]


class Task(msgspec.Struct, tag_field="task", tag=str.lower, frozen=True, forbid_unknown_fields=True):
    is_light: ClassVar[bool] = False  # it only reads, and within the limits of a query


class Change(Task, frozen=True):
    """A task for the writer."""


class AddExtension(Change, frozen=True):
    name: str
    triples: str  # N-Triples
    dry_run: bool = False


class RemoveExtension(Change, frozen=True):
    name: str
    dry_run: bool = False


class Correct(Change, frozen=True):
    figure: str
    kind: CorrectionKind
    values: list[str]
    author: str


class Undo(Change, frozen=True):
    correction: str
    author: str


class RemoveDocument(Change, frozen=True):
    document: str


class SetDescriptors(Change, frozen=True):
    descriptors: dict[str, dict[str, bytes]]  # by the IRI of a picture, and then by name


class SetRecognitions(Change, frozen=True):
    recognitions: dict[str, Recognition]  # by the IRI of a figure


class Rebuild(Change, frozen=True):
    """Drops the descriptors that are not named here, classifies every figure anew, and rebuilds the indexes."""

    descriptors: list[str]


class Repair(Change, frozen=True):
    """Deletes the pictures that the graph does not name and, if asked, makes the indexes anew from the graph alone."""

    indexes: bool


class ListUndescribed(Task, frozen=True):
    descriptors: list[str]


class ListUnrecognised(Task, frozen=True):
    pass


class DrawMolecule(Task, frozen=True):
    is_light: ClassVar[bool] = True
    smiles: str


class ExplainClass(Task, frozen=True):
    is_light: ClassVar[bool] = True
    figure: str


class SuggestCues(Task, frozen=True):
    is_light: ClassVar[bool] = True
    limit: int


class ListEvidence(Task, frozen=True):
    is_light: ClassVar[bool] = True
    topic: str
    documents: Annotated[list[str], msgspec.Meta(max_length=1000)]


class DrawMap(Task, frozen=True):
    is_light: ClassVar[bool] = True
    topic: str
    documents: Annotated[list[str], msgspec.Meta(max_length=1000)]
    fields: Literal["both", "titles", "abstracts"]
    clusters: Annotated[int, msgspec.Meta(ge=1)] | None


class Validate(Task, frozen=True):
    pass


_DECODER = msgspec.json.Decoder(
    AddExtension
    | RemoveExtension
    | Correct
    | Undo
    | RemoveDocument
    | SetDescriptors
    | SetRecognitions
    | Rebuild
    | ListUnrecognised
    | DrawMolecule
    | ListUndescribed
    | ExplainClass
    | Repair
    | SuggestCues
    | ListEvidence
    | DrawMap
    | Validate
)


def read_task(json: bytes) -> Task:
    try:
        return _DECODER.decode(json)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"the task is malformed: {error}") from None
