"""Bytes to text."""

from bs4.dammit import UnicodeDammit


def decoded(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or ""
