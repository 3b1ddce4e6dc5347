"""What the sample patents say and show. Their numbers lie beyond any that an office has given out."""

from dataclasses import dataclass

from kg_pir.samples.drawings import Drawing, circuit, flowchart, gears, graph, housing, lens_barrel, piston


@dataclass(frozen=True)
class SampleSheet:
    figures: tuple[tuple[str, Drawing, str], ...]  # label, drawing, and the caption's words after the label
    sideways: bool = False


@dataclass(frozen=True)
class Sample:
    number: str
    title: str
    issued: str
    filed: str
    applicant: str
    ipc: str
    abstract: str
    details: tuple[str, ...]
    sheets: tuple[SampleSheet, ...]
    scanned: bool = False  # if so, the PDF has no text layer


SAMPLES = (
    Sample(
        number="US99000001B2",
        title="CAMERA OBJECTIVE WITH A SLIDING BARREL",
        issued="Mar. 4, 2003",
        filed="Jun. 12, 2001",
        applicant="Sample Optics, Inc.",
        ipc="G02B 7/02",
        abstract=(
            "An objective holds three lenses in a barrel that slides in the housing of a camera to bring a "
            "scene into focus."
        ),
        details=(
            "As FIG. 1 shows, a housing 40 carries a front lens 12 where the light enters the camera.",
            (
                "In FIG. 2 the barrel 10 holds the front lens 12 and a rear lens 14 on one axis. The barrel 10 "
                "slides as a whole."
            ),
            "The steps of FIG. 3 are repeated until the contrast of the picture no longer rises.",
        ),
        sheets=(
            SampleSheet(
                (
                    ("1", housing(70), "is a perspective view of a camera"),
                    ("2", lens_barrel(3), "is a cross-sectional view of a lens barrel of FIG. 1"),
                )
            ),
            SampleSheet(
                (
                    (
                        "3",
                        flowchart("MEASURE CONTRAST", "IS IT SHARP?", "MOVE THE BARREL", "TAKE THE PICTURE"),
                        "is a flowchart of a focusing method",
                    ),
                )
            ),
        ),
    ),
    Sample(
        number="US99000002B1",
        title="PROJECTOR WITH A GEARED ZOOM",
        issued="Sep. 21, 2010",
        filed="Jan. 8, 2008",
        applicant="Example Projection Ltd.",
        ipc="G03B 21/14",
        abstract=(
            "A motor turns two gears that move the lenses of a projector, so that the picture grows or shrinks "
            "without losing focus."
        ),
        details=(
            "Referring to FIG. 1, a tube 10 holds a first lens 12 and a last lens 14, with two more between them.",
            (
                "In FIG. 2A a driving gear 20 meshes with a pinion 22. The pinion 22 turns twice for each turn "
                "of the driving gear 20."
            ),
            "In the circuit of FIG. 3, a battery 50 feeds the windings through a supply rail 52.",
        ),
        sheets=(
            SampleSheet((("1", lens_barrel(4), "is a sectional view of a zoom lens"),), sideways=True),
            SampleSheet(
                (
                    ("2A", gears(24), "is a top plan view of a gear train"),
                    ("2B", housing(40), "is a perspective view thereof in its case"),
                )
            ),
            SampleSheet((("3", circuit(3), "is a circuit diagram of a motor drive"),), sideways=True),
        ),
    ),
    Sample(
        number="US99000003B2",
        title="PISTON PUMP WITH DAMPED DELIVERY",
        issued="Nov. 30, 2004",
        filed="Feb. 14, 2002",
        applicant="Specimen Pumps Corp.",
        ipc="F04B 11/00",
        abstract=(
            "A pump moves its piston along a curve that is chosen so that the pressure settles soon after each "
            "stroke has ended."
        ),
        details=(
            (
                "In FIG. 1 a piston 32 slides in a cylinder 30, and is driven by a rod 34. The piston 32 seals "
                "against the cylinder 30."
            ),
            "The drive of FIG. 2 has a wheel 20 and a pinion 22, which set the speed of the stroke.",
            "The curve of FIG. 3 settles within four swings, and the method of FIG. 4 keeps it so.",
        ),
        sheets=(
            SampleSheet(
                (
                    ("1", piston(30), "is a longitudinal section of a pump"),
                    ("2", gears(20), "is a side view of a conventional drive"),
                )
            ),
            SampleSheet(
                (
                    ("3", graph(1.2), "is a graph of the pressure after a stroke"),
                    (
                        "4",
                        flowchart("READ THE PRESSURE", "IS IT STEADY?", "SLOW THE PISTON"),
                        "is a flow diagram of a control method",
                    ),
                )
            ),
        ),
        scanned=True,
    ),
)
