"""What readers give and the graph takes. Nothing after the readers knows a file format."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple


class Box(NamedTuple):
    """A rectangle, with y growing downwards."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def scaled(self, across: float, down: float) -> Box:
        return Box(self.left * across, self.top * down, self.right * across, self.bottom * down)

    def grown(self, margin: float) -> Box:
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def union(self, other: Box) -> Box:
        return Box(*map(min, self[:2], other[:2], strict=True), *map(max, self[2:], other[2:], strict=True))

    def shared_area(self, other: Box) -> float:
        both = Box(*map(max, self[:2], other[:2], strict=True), *map(min, self[2:], other[2:], strict=True))
        return max(0, both.width) * max(0, both.height)

    def in_percent(self, width: float, height: float) -> Box:
        """As much of it as lies on a picture of this size."""
        return Box(*(round(min(100.0, max(0.0, float(side))), 2) for side in self.scaled(100 / width, 100 / height)))

    def holds(self, point: tuple[float, float]) -> bool:
        return self.left <= point[0] <= self.right and self.top <= point[1] <= self.bottom

    def turned(self, rotation: int) -> Box:
        """This box after a clockwise turn about the origin, which is enough to compare places."""
        box = self
        for _ in range(rotation // 90):
            box = Box(-box.bottom, box.left, -box.top, box.right)
        return box


@dataclass(frozen=True)
class Line:
    """A run of text and its place."""

    text: str
    box: Box
    confidence: float = 1.0


@dataclass(frozen=True)
class Text:
    value: str
    language: str | None = None


@dataclass(frozen=True)
class Date:
    """A day, as YYYY-MM-DD. A date that lacks its day or month is its first day, and is partial."""

    day: str
    partial: bool = False


@dataclass(frozen=True)
class Number:
    """A publication number: US, D939807, S1. The kind code is empty where it is not known."""

    office: str
    serial: str
    kind: str = ""

    @property
    def stem(self) -> str:
        return self.office + self.serial

    def __str__(self) -> str:
        return self.stem + self.kind


@dataclass(frozen=True)
class Priority:
    number: str | None
    date: Date | None = None


@dataclass(frozen=True)
class Node:
    """A step of a flowchart, or a block of a diagram. Its place is in percentages of the figure's picture."""

    shape: str  # oval, rectangle, diamond, parallelogram, circle, cylinder, double_rectangle or no_box
    text: str = ""
    numeral: str = ""
    box: Box | None = None


@dataclass(frozen=True)
class Edge:
    """A line between two nodes, given by their positions in the chart. One with two heads is two edges."""

    source: int
    target: int
    text: str = ""
    directed: bool = True


@dataclass(frozen=True)
class Flowchart:
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...] = ()


@dataclass(frozen=True)
class Molecule:
    """A structure as it is drawn. A Markush structure has CXSMILES with its R groups named, and no InChI."""

    smiles: str
    inchi: str = ""
    inchi_key: str = ""
    confidence: float = 1.0
    r_groups: tuple[str, ...] = ()
    box: Box | None = None  # in percentages of the figure's picture


@dataclass(frozen=True)
class Stroke:
    """One line of a mark, in percentages of its picture, with a confidence from 0 to 1 for each primitive shape."""

    kind: str  # contour or skeleton
    points: tuple[tuple[float, float], ...]
    line: float
    circle: float
    polygon: float


@dataclass(frozen=True)
class Recognition:
    """What the recognisers made of a figure's picture, or of a MOL file."""

    chart: Flowchart | None = None
    molecules: tuple[Molecule, ...] = ()
    structure: str = ""  # of a chemical structure: read, unreadable or, while the extra is missing, pending
    molfile: str = ""
    strokes: tuple[Stroke, ...] = ()


@dataclass(frozen=True)
class Figure:
    """One figure as cut from a sheet. Places are percentages of the unturned page."""

    region: Box
    image: str
    label: str | None = None
    label_confidence: float = 0.0
    label_region: Box | None = None
    numerals: tuple[Line, ...] = ()
    words: str = ""
    rotation: int | None = None  # where a person has set it apart from the sheet's
    recognition: Recognition | None = None


@dataclass(frozen=True)
class Picture:
    """A PNG file, and its thumbnail and descriptors if it is of a figure."""

    png: bytes
    thumbnail: bytes = b""
    descriptors: dict[str, bytes] = field(default_factory=dict)
    recognition: Recognition | None = None


@dataclass(frozen=True)
class QueryImage:
    """All that is kept of an image to search with."""

    figures: list[dict[str, bytes]]  # the descriptors of each
    keypoints: bytes | None  # of the whole image, looked at closely
    charts: dict[int, Flowchart] = field(default_factory=dict)  # by the position of a figure


@dataclass(frozen=True)
class Topic:
    """What a prior-art search needs of an application. Dates are day numbers, and 0 where unknown."""

    terms: dict[str, int]  # by field, language and stem, as in A_en_valve
    meaning: bytes | None
    places: list[str]  # its codes, and all above them
    filed: int
    priority: int
    kin: list[str]  # the IRIs that it, its application and its priorities have or would have
    figures: dict[str, dict[str, bytes]]  # the descriptors of each, by its IRI or, if it is not stored, its label


@dataclass(frozen=True)
class Correction:
    """What a person says of a figure. It finds that figure by its sheet and region or, if it has none, its label."""

    name: str  # names sort by time
    kind: str  # class, label, caption, rotation, region, split or merge
    value: str = ""
    sheet: str = ""  # its file's hash and its page
    regions: tuple[Box, ...] = ()
    document: str = ""  # the key of the publication
    label: str = ""
    figures: tuple[Figure, ...] = ()  # cut anew, to stand in the place of those in the regions


class Role(IntEnum):
    """What an image in an office's package is for."""

    DRAWINGS = 0
    FRONT_PAGE = 1  # a copy of one of the figures
    IN_TEXT = 2  # a formula or table of the description
    TEXT_PAGE = 3  # no sheet, but a page of text with structures on it


@dataclass(frozen=True)
class Sheet:
    """A page of drawings, with its figures in reading order."""

    page: int
    rotation: int
    figures: tuple[Figure, ...]
    role: Role = Role.DRAWINGS
    image: str = ""  # of the whole, unturned page


class Source(IntEnum):
    """Kinds of source, from the least to the most trusted."""

    FILE_NAME = 0
    SCAN = 1
    TEXT_LAYER = 2
    AGGREGATOR = 3
    OFFICE = 4


@dataclass(frozen=True)
class Document:
    """What one file says of one publication. The graph merges all such readings of a publication."""

    source: Source
    number: Number | None = None
    file_name: str = ""
    file_hash: str = ""
    language: str | None = None
    titles: tuple[Text, ...] = ()
    abstracts: tuple[Text, ...] = ()
    claims: tuple[Text, ...] = ()
    description: tuple[str, ...] = ()
    drawing_paragraphs: tuple[str, ...] = ()  # the brief description of the drawings, where a format marks it
    issued: Date | None = None
    filed: Date | None = None
    application: str | None = None
    priorities: tuple[Priority, ...] = ()
    applicants: tuple[str, ...] = ()
    inventors: tuple[str, ...] = ()
    ipc: tuple[str, ...] = ()
    cpc: tuple[str, ...] = ()
    locarno: tuple[str, ...] = ()
    cites: tuple[Number, ...] = ()
    sheet_files: tuple[str, ...] = ()  # the image files that an XML file names as its drawings
    sheets: tuple[Sheet, ...] = ()
    structure: Recognition | None = None  # of a MOL file, which goes with the image of the same name
    is_trademark: bool = False
    about: str = ""  # of a row in a table of marks: the hash of the image file that it describes
    identifier: str = ""  # a mark's number in its register
    nice: tuple[str, ...] = ()
    vienna: tuple[str, ...] = ()
    release: str = ""  # of the program that read it

    @property
    def awaits_chemistry(self) -> bool:
        """Whether it has a structure that nothing was installed to read."""
        found = [self.structure, *(figure.recognition for sheet in self.sheets for figure in sheet.figures)]
        return any(one and one.structure == "pending" for one in found)

    @property
    def images(self) -> set[str]:
        """Those of its figures."""
        return {figure.image for sheet in self.sheets for figure in sheet.figures}


@dataclass(frozen=True)
class Delivery:
    """Readings to file, and the files that they complete, each as its hash and the way in which it was read."""

    documents: list[Document] = field(default_factory=list)
    sources: list[tuple[str, str]] = field(default_factory=list)
    descriptors: dict[str, dict[str, bytes]] = field(default_factory=dict)  # by the hash of a picture


@dataclass(frozen=True)
class Cue:
    """A phrase by which a caption shows a figure's class. Of two in one place, the higher precedence wins."""

    phrase: str
    language: str | None
    category: str
    weak: bool = False
    precedence: int = 0
    broader: frozenset[str] = frozenset()  # the classes above its own


@dataclass(frozen=True)
class Caption:
    """What a description says of one figure, and its parse."""

    label: str
    text: str
    viewpoints: tuple[str, ...] = ()
    depicts: tuple[str, ...] = ()
    subject: str | None = None
    refers_to: tuple[str, ...] = ()
    prior_art: bool = False
    dependencies: tuple[Dependency, ...] = ()


@dataclass(frozen=True)
class Dependency:
    """One word of a dependency parse. The head is a position from 1, or 0 for the root."""

    word: str
    part_of_speech: str
    head: int
    relation: str


@dataclass(frozen=True)
class Description:
    """What the text of a document says of its drawings."""

    captions: dict[str, Caption] = field(default_factory=dict)
    mentions: dict[str, list[int]] = field(default_factory=dict)  # label -> positions of paragraphs
    part_names: dict[str, str] = field(default_factory=dict)  # numeral -> name
