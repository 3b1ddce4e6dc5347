"""Brings figures to one size, so that descriptors do not depend on the scan's resolution."""

import cv2
import numpy as np


def fitted(picture: np.ndarray, side: int) -> np.ndarray:
    """The picture with its longer side this long."""
    scale = side / max(picture.shape)
    size = [max(2, round(length * scale)) for length in picture.shape[::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def squared(picture: np.ndarray, side: int, margin: int) -> np.ndarray:
    """The picture in the middle of a white square."""
    small, square = fitted(picture, side - 2 * margin), np.full((side, side), 255, np.uint8)
    top, left = ((side - length) // 2 for length in small.shape)
    square[top : top + len(small), left : left + small.shape[1]] = small
    return square
