"""What is on a sheet but in no figure: scan borders, frames, headers, page numbers and signatures."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from kg_pir.model import Box
from kg_pir.sheets.ink import Ink
from kg_pir.sheets.labelling import Label
from kg_pir.sheets.lettering import HEADER_BAND, OLD_HEADER_BAND, Word

HEADER = re.compile(
    r"pat[eo]nt|sheets?\b|sheet\s?\d|specifica|complete|publication|\bfiled|\bpct/|patentschrift|zeichnungen|blatt|planche|"
    r"\bpl\. ?(unique|[ivx]+)\b|^\W*(us|ep|wo|de|jp|cn|kr|fr|gb|ca|au)\s?[d\d][\d ,./-]{5,}|\d[,.]\d{3}[,.]\d{3}|"
    r"^\W*\d{1,3} ?/ ?\d{1,3}\W*$|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|"
    r"dec)[a-z]*\.? ?\d\d?[,.] ?\d{4}|说明书|\d ?页$|^\W*\d[\d ]{6,9}[A-U]?\W*$",
    re.IGNORECASE,
)
FOOTER = re.compile(r"^\W*\d{1,3}(/\d{1,3})?\W*$|substitute|rule ?26|ersatzblatt|feuille de|rectified", re.IGNORECASE)
SIGNATURE = re.compile(
    r"^\W*(inven[t7](?!ory|orie)\w{0,5}|witness(es)?|att(or\w*|'?ys?))\W*$|(his|their) attorn", re.IGNORECASE
)
IMPRINT = re.compile(r"reproduct|reduced sc|photo.?lith|malby|stationery|this drawing|druckerei", re.IGNORECASE)
# The marks of sheets printed before about 1975.
OLD_PRINT = re.compile(
    r"specification|^\W*[\dI]+ ?sheets?\W*(sheet|$)|^sheet ?[\dI]{0,2}\W*$|planche|zeichnungen blatt|zu der patent|"
    + IMPRINT.pattern,
    re.IGNORECASE,
)
# Shares of the page's side. A frame's rule is longer than nearly any line of a drawing.
FRAME_LENGTH = 0.42


def _scan_borders(ink: Ink) -> np.ndarray:
    """Components that hug the edge of the scan: the dark beyond the paper, and the shadow of a binding."""
    left, top, right, bottom = ink.boxes.T
    edge = 0.2 * ink.unit
    touching = (left < edge) | (top < edge) | (right > ink.width - edge) | (bottom > ink.height - edge)
    borders = np.zeros(len(left), bool)
    inner = ink.owner[ink.window(Box(0.14 * ink.width, 0.1 * ink.height, 0.86 * ink.width, 0.9 * ink.height))][::3, ::3]
    for i in np.flatnonzero(touching & (ink.extents > 8)):
        thick = ink.areas[i] > 0.35 * ink.unit * ink.sizes[i].max()
        bar = ink.extents[i] > 50 and ink.sizes[i].min() < 10 * ink.unit
        borders[i] = thick and (bar or 9 * np.count_nonzero(inner == i + 1) < 0.02 * ink.areas[i])
    return borders


def _rules(mask: np.ndarray, length: int) -> list[tuple[int, int, int, int, np.ndarray]]:
    """Long, nearly level lines, as left, top, right, bottom and their pixels in that box."""
    bridged = cv2.morphologyEx(cv2.dilate(mask, np.ones((3, 1))), cv2.MORPH_CLOSE, np.ones((1, 3)))
    level = cv2.morphologyEx(bridged, cv2.MORPH_OPEN, np.ones((1, 41)))
    _, owner, stats, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(level, cv2.MORPH_CLOSE, np.ones((1, 9))))
    return [
        (x, y, x + width, y + height, owner[y : y + height, x : x + width] == i)
        for i, (x, y, width, height, area) in enumerate(stats)
        if i and width > length and area < 9 * width and height < 0.04 * width + 9
    ]


def _erase_free_rules(content: np.ndarray, labels: Sequence[Box], framed: bool) -> bool:
    """Erases pieces that are nothing but long rules, if they surround a label or the sheet has a frame."""
    _, owner, stats, _ = cv2.connectedComponentsWithStats(content)
    page, erased = max(content.shape), False
    for i in 1 + np.flatnonzero(stats[1:, 2:4].max(axis=1, initial=0) > page / 5):
        x, y, width, height, area = stats[i].tolist()
        box = Box(x, y, x + width, y + height)
        surrounds = width * height > 0.15 * content.size and any(box.holds(label.centre) for label in labels)
        # On a framed sheet, other frames and stray rules go too, but not the outline of a plate or a housing.
        stray = framed and (surrounds or max(width, height) > FRAME_LENGTH * page or min(width, height) < page / 30)
        if area > 14 * (width + height) or not (stray or (surrounds and area < 0.5 * stats[1:, 4].sum())):
            continue
        piece = (owner == i).view(np.uint8)
        ruled = np.zeros(piece.shape, bool)
        for view, target in ((piece, ruled), (piece.T, ruled.T)):
            for left, top, right, bottom, pixels in _rules(np.ascontiguousarray(view), page // 5):
                target[top:bottom, left:right] |= pixels
        if np.count_nonzero(piece & ruled) > 0.75 * area:
            content[piece > 0], erased = 0, True
    return erased


def _erase_frame(content: np.ndarray, text: np.ndarray) -> bool:
    """Erases the rules of a frame, and all beyond them. A frame has little outside it, and little leans on it."""
    sides = []
    for view, writing in ((content, text), (content.T, text.T)):
        drawing = np.ascontiguousarray(view & ~writing)
        total, height = np.count_nonzero(drawing), view.shape[0]
        for left, top, right, bottom, pixels in _rules(np.ascontiguousarray(view), int(FRAME_LENGTH * view.shape[1])):
            rows = top + pixels.argmax(axis=0), bottom - pixels[::-1].argmax(axis=0)
            columns = np.arange(left, right)
            for outward, beyond, inner in ((-1, drawing[:top], rows[1]), (1, drawing[bottom:], rows[0])):
                leaning = drawing[np.clip(inner - 3 * outward, 0, height - 1), columns].mean()
                peripheral = top < 0.3 * height if outward < 0 else bottom > 0.62 * height
                if peripheral and np.count_nonzero(beyond) < 0.05 * total + 2 * height and leaning < 0.05:
                    sides.append((view, outward, np.polyfit(columns, inner, 1), right - left))
    if len({(view is content, outward) for view, outward, _, _ in sides}) >= 2:
        framed = content.copy()
        for view, outward, line, _ in sides:
            target = framed if view is content else framed.T
            offset = np.arange(view.shape[0])[:, None] - np.polyval(line, np.arange(view.shape[1]))
            target[offset * outward > -2] = 0
        if np.count_nonzero(framed & ~text) > 0.15 * np.count_nonzero(content & ~text):
            content[:] = framed
            return True
    return False


def _margins(ink: Ink, margin_words: Sequence[Word], words: Sequence[Word], labels: Sequence[Label]) -> list[Box]:
    """Boxes that hold the header, the footer, a signature or a printer's imprint."""
    boxes = []
    upright = [*margin_words, *(word for word in words if word.rotation == 0)]
    upright = [word for word in upright if not any(label.box.holds(word.box.centre) for label in labels)]
    header = [
        word.box.bottom for word in upright if word.box.top < HEADER_BAND * ink.height and HEADER.search(word.text)
    ]
    # Old US sheets go on below the header, with the inventor, the title and the filing date.
    header += [
        word.box.bottom
        for word in upright
        if word.box.top < OLD_HEADER_BAND * ink.height
        and re.search(r"^\W*(original )?filed|sheets.{0,3}sheet|^pl\W+(unique|[IVX]+\W*$)", word.text, re.I)
    ]
    if header:
        boxes.append(Box(0, 0, ink.width, max(header) + 0.5 * ink.unit))
    for word in upright:
        if word.box.top > 0.9 * ink.height and FOOTER.search(word.text) and (header or len(word.text) > 8):
            boxes.append(word.box.grown(1.5 * ink.unit))
        if word.box.top > 0.6 * ink.height and SIGNATURE.search(word.text) and word.letters < 16:
            above = 6 if re.search("att", word.text, re.IGNORECASE) else 1
            reach = 17 * ink.unit
            boxes.append(
                Box(word.box.left - reach, word.box.top - above * ink.unit, word.box.right + reach, ink.height)
            )
    return boxes + [word.box.grown(1.5 * ink.unit) for word in (*margin_words, *words) if IMPRINT.search(word.text)]


def drawn_content(
    ink: Ink,
    step: int,
    margin_words: Sequence[Word],
    words: Sequence[Word],
    labels: Sequence[Label],
    lines: Sequence[Box],
) -> tuple[np.ndarray, bool]:
    """A mask of the ink that belongs to figures, in cells of `step` pixels, and whether the sheet is an old one."""
    dropped = _scan_borders(ink) | (ink.areas < (0.07 * ink.unit) ** 2)
    for box in _margins(ink, margin_words, words, labels):
        dropped |= ink.inside(box)
    for label in labels:
        dropped |= ink.inside(label.box.grown(0.35 * label.box.turned(label.rotation).height))
    content = _cells(np.r_[False, ~dropped].view(np.uint8)[ink.owner], step)
    text = np.zeros_like(content)
    for box in lines:
        text[ink.window(box.grown(ink.unit / 2).scaled(1 / step, 1 / step))] = 1
    texts = [word.text for word in (*margin_words, *words)]
    old = any(map(OLD_PRINT.search, texts)) and not any(re.search("(?i)publication|U\\. ?S\\.", text) for text in texts)
    framed = old and _erase_frame(content, text)
    framed |= _erase_free_rules(content, [label.box.scaled(1 / step, 1 / step) for label in labels], framed)
    if framed and old:  # the printer's notes run along the frame, whichever way the sheet lies
        for box in lines:
            if max(box.width, box.height) > 25 * ink.unit and min(box.width, box.height) < 3 * ink.unit:
                content[ink.window(box.grown(ink.unit / 2).scaled(1 / step, 1 / step))] = 0
    return content, old


def _cells(mask: np.ndarray, step: int) -> np.ndarray:
    return np.ascontiguousarray(cv2.dilate(mask, np.ones((step, step)), anchor=(0, 0))[::step, ::step])
