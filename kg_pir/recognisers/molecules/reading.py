"""Reads the molecules of a picture: traces it in several manners, and lets the tracings vote."""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np
from rdkit import Chem
from scipy.sparse.csgraph import connected_components

from kg_pir.model import Box, Molecule
from kg_pir.recognisers.molecules.diagram import described
from kg_pir.recognisers.molecules.judging import NO_FORMULA, Candidate, judge
from kg_pir.recognisers.molecules.osra import second_opinion
from kg_pir.recognisers.molecules.tracing import Manner, trace
from kg_pir.sheets.formulae import pen_width
from kg_pir.sheets.ink import hull

MANNERS = (
    Manner(),
    Manner(level=200, pen=4.5, blur=0.25, shortest=0.2, tolerance=0.07),
    Manner(level=140, pen=4.5, blur=0.12, shortest=0.28, certainty=0.7),
    Manner(level=215, pen=2.6, blur=0.35, tolerance=0.08, certainty=0.7),
    Manner(level=110, pen=4.5, blur=0.25, shortest=0.17, tolerance=0.045),
    Manner(level=170, pen=3, blur=0.4, shortest=0.33, tolerance=0.09, certainty=0.5),
    Manner(level=228, pen=2.5, blur=0.65, tolerance=0.08),
    Manner(level=150, pen=5.5, blur=0.3, shortest=0.13, tolerance=0.065, certainty=0.5),
)
# Pixels: the white rim that tracing needs, and the most that a picture is enlarged to.
RIM, MOST_PIXELS = 12, 6_000_000
# A figure in more pieces than this is a photograph or a page of text.
MOST_PIECES = 2500
# How many times more edges than its smoothed self a dithered picture has.
DITHERED = 1.33
# A tracing with no doubt has one vote, and one with this much has 1/e of a vote.
DOUBT_SCALE = 2.5
# The doubt about a tracing for each label that it has fewer than the others.
LOST_LABEL = 4
# Votes: the lead that ends the tracing, what OSRA has, and the least that a molecule needs.
CLEAR_LEAD, OSRA_VOTE, LEAST_VOTES = 1.6, 0.6, 0.15
# Pixels. OSRA reads best at 300 dpi, where bonds are about this long.
OSRA_BOND = 65


@dataclass
class _Answer:
    """What some tracings agree that one part of the picture shows."""

    candidates: list[Candidate]
    votes: float = 0


def _pen(mask: np.ndarray) -> float:
    """The width of the lines of the largest piece of ink."""
    count, owner, stats, _ = cv2.connectedComponentsWithStats(mask)
    if not 1 < count <= MOST_PIECES:
        return 0
    largest = (owner == 1 + stats[1:, 2:4].sum(axis=1).argmax()).view(np.uint8)
    return max(1.0, pen_width(largest, cv2.findContours(largest, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]))


def _descreened(picture: np.ndarray) -> np.ndarray:
    """Offices dither grey lines into black dots, which have far more edges than the lines that they stand for."""
    smooth = cv2.GaussianBlur(picture, (0, 0), 0.85)
    dots, lines = (
        np.count_nonzero(np.diff(m, axis=0)) + np.count_nonzero(np.diff(m)) for m in (picture < 128, smooth < 200)
    )
    return 255 - cv2.convertScaleAbs(255 - smooth, alpha=1.15) if dots > DITHERED * lines else picture


def _prepared(picture: np.ndarray, pen: float, manner: Manner) -> tuple[np.ndarray, float]:
    scale = float(np.clip(manner.pen / pen, 0.3, min(3, (MOST_PIXELS / picture.size) ** 0.5)))
    scale = 1 if 0.7 < scale < 1.3 else scale  # resampling would only cost hairlines
    size = [math.ceil(side * scale) for side in picture.shape[::-1]]
    grey = cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA)
    grey = cv2.GaussianBlur(
        np.pad(grey, RIM, constant_values=255), (0, 0), manner.blur * min(manner.pen, 1.5 * pen * scale)
    )
    return (grey < manner.level).view(np.uint8), scale


def _traced(picture: np.ndarray, pen: float, manner: Manner) -> list[Candidate]:
    mask, scale = _prepared(picture, pen, manner)
    candidates = judge(trace(mask, width, manner)) if (width := _pen(mask)) else []
    for candidate in candidates:
        candidate.box = Box(*((side - RIM) / scale for side in candidate.box))
        candidate.bond /= scale
    return candidates


def _key(candidates: list[Candidate]) -> tuple[str, ...]:
    return tuple(sorted(Chem.MolToSmiles(c.mol, isomericSmiles=False) if c.mol else "" for c in candidates))


def _polls(tracings: list[list[Candidate]]) -> list[list[_Answer]]:
    """The answers for each part of the picture, the best first. An answer may be several structures."""
    everything = [(n, candidate) for n, tracing in enumerate(tracings) for candidate in tracing]
    if not everything:
        return []
    boxes = np.array([candidate.box.grown(1) for _, candidate in everything])
    shared = (
        (np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2]))
        .clip(0)
        .prod(axis=2)
    )
    areas = shared.diagonal()
    count, parts = connected_components(shared > 0.5 * np.minimum.outer(areas, areas))
    polls = []
    for part in range(count):
        ballots = defaultdict(list)
        for k in np.flatnonzero(parts == part):
            ballots[everything[k][0]].append(everything[k][1])
        whole = hull(boxes[parts == part])
        # A label that most tracings saw has not gone away because one took it for a blot.
        words = statistics.median_low(sum(c.words for c in ballot) for ballot in ballots.values())
        answers: dict[tuple[str, ...], _Answer] = {}
        for ballot in sorted(ballots.values(), key=lambda ballot: sum(c.doubt for c in ballot)):
            answer = answers.setdefault(_key(ballot), _Answer(ballot))
            seen = hull(np.array([c.box.grown(1) for c in ballot]))
            missed = 1 - (seen.width + seen.height) / (whole.width + whole.height)
            overlooked = 10 * max(0, missed - 0.05) + LOST_LABEL * max(0, words - sum(c.words for c in ballot))
            if all(c.mol for c in ballot):
                answer.votes += math.exp(-(sum(c.doubt for c in ballot) + overlooked) / DOUBT_SCALE)
        polls.append(sorted(answers.values(), key=lambda answer: -answer.votes))
    return polls


def _lead(poll: list[_Answer]) -> float:
    return poll[0].votes - sum(answer.votes for answer in poll[1:2])


def _is_hopeless(poll: list[_Answer]) -> bool:
    """Whether no tracing saw anything chemical there."""
    return all(c.doubt >= NO_FORMULA and not c.labelled for answer in poll for c in answer.candidates)


def _ask_osra(picture: np.ndarray, poll: list[_Answer]) -> None:
    """It is shown the structure alone, at the size that it reads best."""
    candidates = [candidate for answer in poll for candidate in answer.candidates]
    if not any(candidate.labelled for candidate in candidates):
        return
    box, bond = hull(np.array([c.box for c in candidates])), float(np.median([c.bond for c in candidates]))
    left, top, right, bottom = (max(0, round(side)) for side in box.grown(0.3 * bond))
    scale = min(OSRA_BOND / bond, 3)
    mols = second_opinion(
        cv2.resize(picture[top:bottom, left:right], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    )
    if len(mols) == 1:
        ballot = [Candidate(mols[0], box, 0, bond, True)]
        if same := next((answer for answer in poll if _key(answer.candidates) == _key(ballot)), None):
            same.votes += OSRA_VOTE
        elif min(c.doubt for c in candidates) < 10:
            poll.append(_Answer(ballot, OSRA_VOTE / 2))
        poll.sort(key=lambda answer: -answer.votes)


def _confidence(poll: list[_Answer], tracings: int) -> float:
    """The winner's share of the votes. Some go to a reading that none found: the more tracings it took, the more."""
    return round(poll[0].votes / (sum(answer.votes for answer in poll) + 0.03 * tracings**1.5), 2)


def read_molecules(picture: np.ndarray) -> tuple[Molecule, ...]:
    """The structures of a stored figure, row by row. Those that cannot be read are left out."""
    picture = _descreened(picture)
    if not (pen := _pen((picture < 170).view(np.uint8))):
        return ()
    tracings, polls = [], []
    for manner in MANNERS:
        tracings.append(_traced(picture, pen, manner))
        polls = _polls(tracings)
        if len(tracings) > 1 and all(_lead(poll) > CLEAR_LEAD or _is_hopeless(poll) for poll in polls):
            break
    found = []
    for poll in polls:
        if _lead(poll) < OSRA_VOTE:
            _ask_osra(picture, poll)
        if poll[0].votes > LEAST_VOTES:
            found += [(candidate, _confidence(poll, len(tracings))) for candidate in poll[0].candidates]
    rows = max((candidate.box.height for candidate, _ in found), default=0) + 1
    found.sort(key=lambda pair: (pair[0].box.centre[1] // rows, pair[0].box.left))
    height, width = picture.shape
    return tuple(
        described(c.mol, confidence, c.box.grown(pen).in_percent(width, height)) for c, confidence in found if c.mol
    )
