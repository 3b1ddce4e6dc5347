"""A mark as its owner has it, in colour, on any ground, transparent or as SVG, as dark ink on white."""

import io
from importlib.metadata import distribution

import cv2
import numpy as np
from lxml import etree
from PIL import Image

from kg_pir.errors import InputError
from kg_pir.readers.page import rim_of

# Pixels on the long side. No stroke of a mark needs more.
SIDE = 1200
# Distances in CIELAB: up to the first, a colour is the ground with JPEG's noise; from the second, it is plainly ink.
SAME_COLOUR, OTHER_COLOUR = 5, 20
# The darkness of the palest ink, which lies beyond INK_LEVEL.
PALEST_INK = 0.4
_FONTS = "matplotlib/mpl-data/fonts/ttf"


def rendered_svg(data: bytes) -> io.BytesIO:
    """As a PNG file."""
    import resvg_py

    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities="internal", no_network=True))
        # The renderer would open any file of this machine that the picture names.
        for element in root.iter("{*}image", "{*}feImage"):
            links = (value.strip() for name, value in element.items() if name.endswith("href"))
            if not all(link.startswith(("#", "data:image/png", "data:image/jp", "data:image/gif")) for link in links):
                raise InputError("it links to a picture that it does not hold: embed that, or export a PNG")
        fonts = dict.fromkeys(("font_family", "sans_serif_family", "cursive_family", "fantasy_family"), "DejaVu Sans")
        png = resvg_py.svg_to_bytes(
            etree.tostring(root, encoding="unicode"),
            width=SIDE,
            height=SIDE,
            dpi=96,
            font_dirs=[str(distribution("matplotlib").locate_file(_FONTS))],
            serif_family="DejaVu Serif",
            monospace_family="DejaVu Sans Mono",
            **fonts,  # type: ignore[arg-type]
        )
    except (etree.XMLSyntaxError, ValueError) as error:
        raise InputError(f"it is a damaged SVG file ({error})") from None
    return io.BytesIO(bytes(png))


def _opaque(frame: Image.Image) -> tuple[np.ndarray, np.ndarray | None]:
    """Its colours and, if it was transparent, that of the ground which it was put on: black, if it is all but white."""
    colours = np.asarray(frame)
    shown = colours[..., 3] > 127
    if shown.mean() > 0.98 or not shown.any():
        return np.asarray(Image.alpha_composite(Image.new("RGBA", frame.size, "white"), frame)), None
    outline = shown & ~cv2.erode(shown.view(np.uint8), np.ones((5, 5)), borderValue=(0,)).view(bool)
    is_pale = colours[..., :3].min(axis=2) > 225
    # A white mark is meant for a dark ground. A white plate or halo round a darker mark is not.
    level = 0 if is_pale[outline].mean() > 0.2 and np.mean(colours[shown, :3].max(axis=1) < 90) < 0.02 else 255
    ground = (level, level, level, 255)
    laid = Image.alpha_composite(Image.new("RGBA", frame.size, ground), frame)
    return np.asarray(laid), np.array([[ground]], np.uint8)


def _lab(colours: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(colours[..., :3].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def _ground(colours: np.ndarray) -> np.ndarray | None:
    """The flat colour of the corners and of much of the rim. A photograph has none."""
    rim = _lab(rim_of(colours)[None])[0]
    corners = _lab(colours[[0, 0, -1, -1], [0, -1, 0, -1]][None])[0]
    alike = np.linalg.norm(corners[:, None] - corners, axis=2) < SAME_COLOUR
    shares = (np.linalg.norm(rim - corners[:, None], axis=2) < SAME_COLOUR).mean(axis=1)
    best = (alike.sum(axis=1) + shares).argmax()
    return corners[best] if shares[best] > (0.1 if alike[best].sum() > 2 else 0.5) else None


def as_ink(frame: Image.Image) -> np.ndarray:
    """The further a colour is from the ground's, the darker it becomes. The frame is RGBA."""
    colours, given = _opaque(frame)
    grey = cv2.cvtColor(colours, cv2.COLOR_RGBA2GRAY)
    ground = _ground(colours) if given is None else _lab(given)[0, 0]
    if ground is None:
        return grey
    if np.ptp(colours[::3, ::3, :3], axis=2).max() < 16 and not SAME_COLOUR < ground[0] < 100 - SAME_COLOUR:
        return grey if ground[0] > 50 else 255 - grey
    distance = np.linalg.norm(_lab(colours) - ground, axis=2)
    plainly = PALEST_INK * ((distance - SAME_COLOUR) / (OTHER_COLOUR - SAME_COLOUR)).clip(0, 1)
    darkness = np.maximum(plainly, (distance - SAME_COLOUR) / max(distance.max() - SAME_COLOUR, OTHER_COLOUR))
    return (255 - 255 * darkness).round().astype(np.uint8)
