"""The descriptors that this release computes. The graph describes each version with these parameters."""

from dataclasses import dataclass

from kg_pir import weights


@dataclass(frozen=True)
class Version:
    name: str  # of the property and, for a vector, of the search method and the distance functions
    datatype: str  # its local name, which must change whenever the bytes would
    title: str
    length: int  # of a vector, or of one of a list's records
    parameters: dict[str, int | str]
    halfway: float = 0.0  # the distance at which similarity is 0.5: about that between unrelated figures
    is_direction: bool = False  # all its components have the same spread, so that no few can rule a figure out

    @property
    def is_vector(self) -> bool:
        return bool(self.halfway)

    def fits(self, value: bytes) -> bool:
        return len(value) == self.length if self.is_vector else bool(value) and not len(value) % self.length


AHDH = Version(
    name="ahdh",
    datatype="ahdh-v1",
    title="Adaptive Hierarchical Density Histogram",
    length=128,
    halfway=4.0,
    parameters={"side": 1024, "shareLevels": 2, "wordLevels": 7},
)
EOAC = Version(
    name="eoac",
    datatype="eoac-v1",
    title="Edge Orientation Autocorrelogram",
    length=144,
    halfway=6.0,
    parameters={"side": 512, "orientationBins": 36, "distances": "1 3 5 7"},
)
EMBEDDING = Version(
    name="embedding",
    datatype=f"embedding-v1-{weights.digest('embedding')}",
    title="Learned embedding",
    length=256,
    halfway=32.0,
    is_direction=True,
    parameters={"model": "facebook/dinov2-small", "side": 224, "layers": "5 7 9 11 12"},
)
PEN = Version(
    name="pen",
    datatype=f"pen-v1-{weights.digest('pen')}",
    title="Texture of the lines",
    length=64,
    halfway=8.0,
    is_direction=True,
    parameters={"window": 3, "steps": "1 2 4"},
)
KEYPOINTS = Version(
    name="keypoints",
    datatype=f"keypoints-v1-{weights.digest('keypoints')}",
    title="Keypoints",
    length=18,
    parameters={"detector": "SIFT", "most": 1200, "side": 700, "signatureBits": 64},
)
STROKES = Version(
    name="strokes",
    datatype="strokes-v1",
    title="Contour and skeleton strokes",
    length=96,
    parameters={"side": 256, "most": 32},
)
SILHOUETTE = Version(
    name="silhouette",
    datatype=f"silhouette-v1-{weights.digest('silhouette')}",
    title="Learned embedding of the silhouette",
    length=256,
    halfway=32.0,
    is_direction=True,
    parameters={"model": "facebook/dinov2-small", "side": 224},
)
OUTLINE = Version(
    name="outline",
    datatype="outline-v1",
    title="Outline of the silhouette",
    length=128,
    halfway=8.0,
    parameters={"points": 64, "radius": 48},
)
MEANING = Version(
    name="meaning",
    datatype="meaning-v1",
    title="Sentence embedding of a document",
    length=384,
    halfway=48.0,
    is_direction=True,
    parameters={"model": "Xenova/all-MiniLM-L6-v2", "tokens": 256},
)
# Those of a figure.
VERSIONS = {version.name: version for version in (AHDH, EOAC, EMBEDDING, PEN, KEYPOINTS, STROKES, SILHOUETTE, OUTLINE)}
VECTORS = {name: version for name, version in VERSIONS.items() if version.is_vector}
# Those that need the model, and those that a sketch has.
LEARNED = frozenset({EMBEDDING.name, SILHOUETTE.name})
OF_SHAPE = (STROKES.name, SILHOUETTE.name, OUTLINE.name)
ALL_VERSIONS = VERSIONS | {MEANING.name: MEANING}
