"""Fits the network that reads the signs of atom labels, on signs and bits of structures that it draws itself.

    uv run python -m training.glyphs

It needs Debian's packages fonts-liberation and fonts-urw-base35, whose faces are those of patents' formulae.
"""

import random
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw
from sklearn.neural_network import MLPClassifier

from kg_pir import weights
from kg_pir.recognisers.molecules.glyphs import NO_SIGN, SIGNS, features
from training.fitting import save
from training.fonts import SIZE, font

SAMPLES, HIDDEN, EPOCHS = 220_000, 320, 14
# Times and Helvetica are listed twice, as most formulae are set in them.
FACES = [
    *("LiberationSerif-Regular", "LiberationSans-Regular", "NimbusRoman-Regular", "NimbusSans-Regular") * 2,
    *("LiberationSerif-Bold", "LiberationSans-Bold", "NimbusRoman-Bold", "NimbusSans-Bold", "NimbusSansNarrow-Regular"),
    *("LiberationMono-Regular", "NimbusMonoPS-Bold", "C059-Roman", "P052-Roman", "URWGothic-Book", "STIXGeneral"),
    *("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSerif", "cmr10", "cmss10", "cmtt10"),
]
ITALICS = ["LiberationSerif-Italic", "LiberationSans-Italic"]
COMMON = "CHNOSF" * 4 + "23lBrMeP" * 2 + "OO23"
SMALL_FORMS = {"C": "c", "O": "o0", "S": "s", "V": "v", "W": "w", "X": "x", "Z": "z"}
PAIRS = ["OH", "NH", "HN", "HO", "CH", "Cl", "Br", "Me", "CN", "CO", "CF", "SO", "NO", "OC", "Ph", "Et", "H2", "H3"]


def _cropped(ink: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(ink)
    return ink[top : top + height, left : left + width]


@cache
def _printed(text: str, face: str) -> np.ndarray:
    image = Image.new("L", (3 * SIZE, 2 * SIZE))
    left = SIZE / 2
    for sign in text:
        ImageDraw.Draw(image).text((left, SIZE / 4), sign, 255, font(face))
        left += 0.88 * font(face).getlength(sign)
    return _cropped(np.array(image))


def _ray(ink: np.ndarray, start: np.ndarray, angle: float, length: float, width: int) -> np.ndarray:
    end = start + length * np.array([np.cos(angle), np.sin(angle)])
    cv2.line(ink, start.astype(int).tolist(), end.astype(int).tolist(), (255,), width)
    return end


def _with_stub(sign: np.ndarray, length: float, rng: random.Random) -> np.ndarray:
    """A sign with a piece of a bond that touches it."""
    ink = np.pad(sign, 2 * SIZE)
    angle = rng.randrange(12) * np.pi / 6
    radius = np.array(sign.shape[::-1]) / 2 * [np.cos(angle), np.sin(angle)]
    _ray(ink, np.array(ink.shape[::-1]) / 2 + radius, angle, length, rng.randint(3, 7))
    return _cropped(ink)


def _bonds(rng: random.Random) -> np.ndarray:
    """A ring, a wedge or a branched chain, whole or seen through a window."""
    ink, width = np.zeros((400, 400), np.uint8), rng.randint(2, 7)
    at, angle = np.array([200.0, 200.0]), rng.randrange(12) * np.pi / 6 + rng.gauss(0, 0.1)
    kind = rng.random()
    width = min(width, 5) if kind < 0.3 else width
    if kind < 0.08:
        tip = at + 60 * np.array([np.cos(angle), np.sin(angle)])
        side = rng.uniform(0.08, 0.2) * np.array([at[1] - tip[1], tip[0] - at[0]])
        return _cropped(cv2.fillPoly(ink, [np.array([at, tip + side, tip - side], np.int32)], (255,)))
    corners = rng.choice((3, 4, 5, 6)) if kind < 0.3 else 0
    points, turn = [at], 1
    for _ in range(corners or rng.randint(2, 5)):
        if rng.random() < 0.3:
            normal, along = np.array([-np.sin(angle), np.cos(angle)]), np.array([np.cos(angle), np.sin(angle)])
            _ray(ink, at + rng.uniform(9, 15) * normal + 6 * along, angle, 48, width)
        if rng.random() < 0.3 + 0.2 * bool(corners):
            _ray(ink, at, angle - turn * 2 * np.pi / 3, rng.uniform(30, 60), width)
        points.append(at := _ray(ink, at, angle, 60 if corners else rng.uniform(35, 60), width))
        turn = 1 if corners else rng.choice((-turn, -turn, turn))
        angle += turn * 2 * np.pi / (corners or 6)
    if rng.random() < 0.5:
        left, top = (rng.choice(points) - [rng.uniform(5, 35), rng.uniform(5, 35)]).astype(int).clip(0)
        return _cropped(np.ascontiguousarray(ink[top : top + rng.randint(30, 50), left : left + rng.randint(25, 50)]))
    # Whole rings are large beside their pen, and must not pass for an O.
    return _cropped(ink) if corners or rng.random() < 0.7 else _cropped(cv2.dilate(ink, np.ones((3, 3))))


def _drawn(sign: str, rng: random.Random) -> np.ndarray:
    face = rng.choice(ITALICS if sign in "tinsRp" and rng.random() < 0.15 else FACES)
    if sign in "⊕⊖":
        ink, width = np.zeros((60, 60), np.uint8), rng.randint(2, 6)
        cv2.circle(ink, (30, 30), 24, (255,), width)
        arm = rng.randint(15, 24)
        for angle in range(0, 4, 1 if sign == "⊕" else 2):
            _ray(ink, np.array([30, 30]), angle * np.pi / 2, arm, width)
        return _cropped(ink)
    if sign != NO_SIGN:
        ink = _printed(rng.choice(sign * 3 + SMALL_FORMS.get(sign, "")), face)
        return _with_stub(ink, rng.uniform(1, 6), rng) if sign in "CHNOSF" and rng.random() < 0.15 else ink
    kind = rng.random()
    if kind < 0.25:
        return _printed(rng.choice(PAIRS) if kind < 0.17 else "".join(rng.choices(COMMON, k=2)), face)
    if kind < 0.4:
        return _with_stub(_printed(rng.choice(COMMON), face), rng.uniform(25, 90), rng)
    if kind < 0.45:
        return _cropped(
            cv2.line(np.zeros((99, 99), np.uint8), (9, 49), (rng.randint(40, 70), rng.randint(9, 89)), (255,), 4)
        )
    return _bonds(rng)


def _spoilt(ink: np.ndarray, rng: random.Random, noise: np.random.Generator) -> np.ndarray:
    """As a scanner or a fax leaves it: small, stretched, blurred, ragged, and too fat or too thin."""
    scale = rng.uniform(0.25, 0.8) if rng.random() < 0.7 else rng.uniform(0.17, 0.3)
    warp = scale * np.array(
        [[rng.choice((1, 1, rng.uniform(0.6, 1.2))), rng.gauss(0, 0.03), 0], [rng.gauss(0, 0.02), 1, 0]]
    )
    warp[:, 2] = 4 + rng.random(), 4 + rng.random()
    size = (warp @ [*ink.shape[::-1], 2]).astype(int) + 2
    grey = cv2.warpAffine(
        cv2.GaussianBlur(np.pad(ink, 3).astype(np.float32), (0, 0), rng.uniform(0.6, 2)), warp, size.tolist()
    )
    grey = grey * (1 + noise.normal(0, rng.uniform(0, 0.2), grey.shape))
    mask = (grey > grey.max() * rng.uniform(0.15, 0.58)).astype(np.uint8)
    if rng.random() < 0.5:
        times = rng.choice((2, 3))
        large = cv2.resize(
            mask * 255, None, fx=times, fy=times, interpolation=rng.choice((cv2.INTER_CUBIC, cv2.INTER_NEAREST))
        )
        mask = (cv2.GaussianBlur(large, (0, 0), rng.uniform(0.5, 1.2)) > rng.uniform(50, 120)).astype(np.uint8)
    return _cropped(mask)


def main() -> None:
    rng, noise = random.Random(0), np.random.default_rng(0)
    rows = []
    signs: list[int] = []
    while len(signs) < SAMPLES:
        wanted = rng.choices(SIGNS + COMMON + NO_SIGN * 40, k=1000)
        drawn = [(sign, _spoilt(ink, rng, noise)) for sign in wanted if (ink := _drawn(sign, rng)).size]
        rows.append(features([mask for _, mask in drawn if mask.size]))
        signs += [
            SIGNS.index("I" if sign in "l1" and mask.mean() > 0.85 else sign) for sign, mask in drawn if mask.size
        ]
    net = MLPClassifier((HIDDEN,), alpha=0.01, batch_size=256, learning_rate_init=0.002, random_state=0)
    samples = np.vstack(rows)
    for _ in range(EPOCHS):
        net.partial_fit(samples, signs, classes=range(len(SIGNS)))
        net._optimizer.learning_rate_init *= 0.8
    arrays = dict(zip(("first", "second", "first_bias", "second_bias"), net.coefs_ + net.intercepts_, strict=True))
    print(
        "loss", net.loss_, "wrote", save(weights.FOLDER, "glyphs", {k: v.astype(np.float16) for k, v in arrays.items()})
    )


if __name__ == "__main__":
    main()
