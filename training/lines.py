"""Makes up lines of patent text, sets them in type, and spoils them as printing and scanning do."""

import random
import string
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from kg_pir.sheets.plain_print import OTHER
from training.fonts import SIZE, font

STOPS = ".,;:()[]/-–—%&'’“”\"=+*<>°#?!_"
SIGNS = string.ascii_letters + string.digits + "äöüÄÖÜßéèêàâçîïôùû" + STOPS + OTHER
SYMBOLS = "αβγδεθλμπρσφωΔΣΩ±×÷≤≥≦≧≈≠→←√∞∑∫′″®™©§$€£@{}|~^\\•·«»„½¼áíóúñãõåøæœëÉÈÀčšžłбгджзилпфцчшщыюяБГДЖИЛПФ"
# Regular, bold and italic, and how often the family is drawn.
FAMILIES = {
    ("NimbusRoman-Regular", "NimbusRoman-Bold", "NimbusRoman-Italic"): 6,
    ("LiberationSerif-Regular", "LiberationSerif-Bold", "LiberationSerif-Italic"): 4,
    ("STIXGeneral", "STIXGeneralBol", "STIXGeneralItalic"): 3,
    ("C059-Roman", "C059-Bold", "C059-Italic"): 4,
    ("OldStandard-Regular", "OldStandard-Bold", "OldStandard-Italic"): 2,
    ("URWBookman-Light", "URWBookman-Demi", "URWBookman-LightItalic"): 1,
    ("P052-Roman", "P052-Bold", "P052-Italic"): 1,
    ("Caladea-Regular", "Caladea-Bold", "Caladea-Italic"): 1,
    ("DejaVuSerif", "DejaVuSerif-Bold", "DejaVuSerif-Italic"): 1,
    ("NimbusSans-Regular", "NimbusSans-Bold", "NimbusSans-Italic"): 2,
    ("LiberationSans-Regular", "LiberationSans-Bold", "LiberationSans-Italic"): 2,
    ("Carlito-Regular", "Carlito-Bold", "Carlito-Italic"): 0.5,
    ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique"): 0.5,
    ("NimbusMonoPS-Regular", "NimbusMonoPS-Bold", "NimbusMonoPS-Regular"): 2,
    ("LiberationMono-Regular", "LiberationMono-Bold", "LiberationMono-Regular"): 1,
}
# By Debian's word list: its language's commonest words in patents, and how often it is drawn.
LANGUAGES = {
    "american-english": (
        "the the the the of of a a and and to to in in is is or an be by as at on for with that from which said may "
        "are it first second one each FIG. FIG. FIGS. Fig. Figure view claim wherein invention embodiment A I In The",
        7,
    ),
    "ngerman": ("der die das und in mit von zu ist ein eine des dem den daß für über nach Fig. Abb. Anspruch", 1.5),
    "french": ("de la le les des et à un une en est du par dans que l'axe d'un qu'il où figure été", 1.5),
}
# 9 stands for a digit, and a and A for letters.
NUMBERS = (
    "9 99 99 99 999 999 9999 9a 99a 999a 9A 99A 9.9 99.99 0.999 9,999,999 99/999,999 9999/9999999 [0999] (99) "
    "(9) 99-99 99–99 99% 99° 99' 99’ A9 A99A 9/99 99.99.9999 (9999.99) 9-9 (a) a=9"
)
# Pixels, at SIZE: the height of the strip in which a line is set, and where its baseline lies.
STRIP, BASELINE = 2 * SIZE, 5 * SIZE // 4


@cache
def _words(language: str) -> list[str]:
    """A word list has too many long words, which are thinned out."""
    listed = Path("/usr/share/dict", language).read_text().split()
    return [word for n, word in enumerate(listed) if "'" not in word and n % max(1, len(word) - 6) == 0]


def _number(rng: random.Random) -> str:
    form = rng.choice(NUMBERS.split())
    kinds = {"9": string.digits + "1", "a": "abcdef" * 4 + string.ascii_lowercase, "A": string.ascii_uppercase}
    return "".join(rng.choice(kinds.get(sign, sign)) for sign in form)


def _word(language: str, rng: random.Random) -> str:
    kind = rng.random()
    if kind < 0.14:
        word = _number(rng)
    elif kind < 0.19:
        word = "".join(rng.choices(SIGNS[:-1], k=rng.randint(1, 6)))
    elif kind < 0.21:
        word = rng.choice(("", _number(rng))) + rng.choice(SYMBOLS) + rng.choice(("", "m", _number(rng)))
    else:
        word = rng.choice(LANGUAGES[language][0].split() if kind < 0.5 else _words(language))
        word = rng.choices((word, word.capitalize(), word.upper(), f"{word}-{word[::-1][:4]}"), (40, 4, 1, 1))[0]
    return rng.choices(("{}", "{},", "{}.", "{};", "{}:", "({})", "“{}”", "{}-"), (80, 8, 6, 2, 1, 2, 1, 1))[0].format(
        word
    )


@cache
def _glyph(face: str, sign: str, share: float) -> tuple[np.ndarray, int, int, float]:
    """Its ink, the offsets of that from the pen on the baseline, and its advance."""
    own = font(face) if share == 1 else font(face).font_variant(size=round(share * SIZE))
    left, top, right, bottom = map(int, own.getbbox(sign, anchor="ls"))
    image = Image.new("L", (max(1, right - left), max(1, bottom - top)))
    ImageDraw.Draw(image).text((-left, -top), sign, 255, own, anchor="ls")
    return np.asarray(image), left, top, own.getlength(sign)


def _pieces(word: str, face: str, rng: random.Random) -> list[tuple[str, str, str, float, int]]:
    """Each piece of type: its face, its sign, how it is read, its share of the type size, and its rise."""
    pieces = []
    for sign in word.replace("fi", "ﬁ").replace("fl", "ﬂ") if rng.random() < 0.6 and "Mono" not in face else word:
        read = {"ﬁ": "fi", "ﬂ": "fl"}.get(sign, sign if sign in SIGNS else OTHER)
        own = face
        if read == OTHER:
            own = "DroidSansFallbackFull" if sign > "\u3000" else rng.choice(("STIXGeneral", "DejaVuSans"))
        pieces.append((own, sign, read, 1.0, 0))
    if rng.random() < 0.015:  # an index or a power
        rise = rng.choice((-12, 22))
        pieces += [(face, sign, OTHER, 0.65, rise) for sign in rng.choices("0123456789inx", k=rng.randint(1, 2))]
    return pieces


def _set(length: int, rng: random.Random) -> tuple[np.ndarray, str, tuple[int, int]]:
    """The ink of a line of at most that length, its text, and the rows that its letters take."""
    family = rng.choices(list(FAMILIES), list(FAMILIES.values()))[0]
    language = rng.choices(list(LANGUAGES), [share for _, share in LANGUAGES.values()])[0]
    usual, capitals, eastern = rng.choices(family, (10, 1.5, 1))[0], rng.random() < 0.06, rng.random() < 0.03
    tracking, space = rng.gauss(0, 1.5), rng.choice((rng.uniform(0.2, 0.45), rng.uniform(0.3, 1.1))) * SIZE
    space += 0.35 * SIZE * ("Mono" in usual)
    wobble, fading = rng.choice((0, 0, 0.4, 1.2)), rng.choice((0, 0, 0.1, 0.35))
    ink, text, rows, at = np.zeros((STRIP, length), np.uint8), "", [BASELINE - SIZE // 3, BASELINE], SIZE / 2
    while True:
        word = _word(language, rng)
        if eastern and rng.random() < 0.7:
            word = "".join(chr(rng.randint(*rng.choice(((0x4E00, 0x9FA0), (0x3041, 0x30F6))))) for _ in word)
        face = rng.choices((usual, *family), (30, 1, 20 if word[0].isdigit() else 0.5, 1))[0]
        for own, sign, read, share, rise in _pieces(word.upper() if capitals else word, face, rng):
            glyph, left, top, advance = _glyph(own, sign, share)
            x, y = round(at + left + rng.gauss(0, 0.5 + wobble)), round(BASELINE + top - rise + rng.gauss(0, wobble))
            if x + glyph.shape[1] > length - SIZE // 2:
                return ink[:, : round(at) + SIZE // 2], text.strip(), (rows[0], rows[1])
            place = ink[y : y + len(glyph), x : x + glyph.shape[1]]
            np.maximum(place, (glyph * (1 - fading * rng.random())).astype(np.uint8) if fading else glyph, out=place)
            if len(glyph) > 0.3 * SIZE:  # as on a page, stops and commas do not count
                rows = [min(rows[0], y), max(rows[1], y + len(glyph))]
            text, at = text + read, at + advance + tracking
        text, at = text + " ", min(at + space + tracking, length)


def drawn_line(ems: float, rng: random.Random, noise: np.random.Generator) -> tuple[np.ndarray, str]:
    """A line of about that width, cut out as `prose` cuts one from a page, and its text."""
    ink, text, (top, bottom) = _set(round((ems + 1) * SIZE), rng)
    ink = np.ascontiguousarray(ink)
    if rng.random() < 0.2:  # the lines above and below
        ink = np.maximum(ink, np.roll(ink[:, ::-1], rng.choice((-1, 1)) * rng.randint(SIZE, SIZE + 10), axis=0))
    if rng.random() < 0.02:
        ink[BASELINE + 7 : BASELINE + 10, rng.randrange(ink.shape[1]) :] = 255
    for _ in range(rng.choice((0, 0, 0, 0, 4, 20))):
        speck = rng.randrange(ink.shape[1]), rng.randint(top - 5, bottom + 5)
        cv2.circle(ink, speck, rng.randint(1, 2), (rng.choice((0, 0, 255)),), -1)
    scale = rng.uniform(0.3, 0.8)
    above, below = ((0.06 + abs(rng.gauss(0, rng.choice((0.02, 0.02, 0.12))))) * (bottom - top) for _ in range(2))
    left, right, skew = rng.uniform(12, 28), rng.uniform(0, 25), rng.gauss(0, 0.002)
    warp = scale * np.array([[1, rng.gauss(0, 0.01), -left], [skew, 1, above - top - skew * ink.shape[1] / 2]])
    size = round(scale * (ink.shape[1] - left - right)), round(scale * (bottom - top + above + below))
    grey = cv2.warpAffine(cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.6, rng.choice((1.3, 2.3)))), warp, size)
    grain = cv2.GaussianBlur(noise.standard_normal((size[1], size[0]), np.float32), (0, 0), rng.uniform(0.5, 1.5))
    worn = grey / max(1, grey.max()) * (1 + grain * rng.choice((0.05, 0.15, rng.uniform(0, 0.6))))
    worn = np.clip((worn - rng.triangular(0.1, 0.6, 0.38)) * rng.choice((2, 4, 50, 50, 50)) + 0.5, 0, 1) * (grey > 4)
    paper, black = (255, 0) if rng.random() < 0.85 else (rng.uniform(200, 255), rng.uniform(0, 110))
    return (paper - (paper - black) * worn).astype(np.uint8), text
