"""The descriptors that this release computes. The graph describes each version with these parameters."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Version:
    name: str  # of the property, the search method, and the distance functions
    datatype: str  # its local name, which must change whenever the bytes would
    title: str
    length: int
    halfway: float  # the distance at which similarity is 0.5: about that between unrelated figures
    parameters: dict[str, int | str]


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
VERSIONS = {version.name: version for version in (AHDH, EOAC)}
