"""Brings figures to one size, so that descriptors do not depend on the scan's resolution."""

import cv2
import numpy as np


def fitted(picture: np.ndarray, side: int) -> np.ndarray:
    """The picture with its longer side this long."""
    scale = side / max(picture.shape)
    size = [max(2, round(length * scale)) for length in picture.shape[::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
