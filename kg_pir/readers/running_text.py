"""Printed lines to paragraphs, and those to description and claims."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from kg_pir.model import Line

# Percent of the page's height that running heads and page numbers take, at the top and at the foot.
MARGIN = 8.5
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff"
_NUMBERED = re.compile(r"[\[【(]\s?\d{4}\s?[\]】)]?\s*|0\d{3}[.\]]?\s+")
_OPENING = re.compile(r"(?i)(?:die |la |les )?(?:fig|abb)\w*\.?\s?\d|[【\[]|[图図도]\s?\d|\d{1,3}\. [A-Z]")
_CLAIMS = re.compile(
    r"(?i)\W*(?:\(57\))?\W*(?:(?-i:Claims|CLAIMS)|(?:patent|schutz)?.?anspr(?:ü|u)che?|revendications|"
    r"청구범위|특허청구의 범위|"
    r"特許請求の範囲|実用新案登録請求の範囲|权\s*利\s*要\s*求\s*书.{0,8})\W*$|(?:what (?:is|i|we) claim|(?:i|we) claim|"
    r"(?:the invention|what is) claimed|claims?(?=:)).{0,70}:"
)
_HEADING = re.compile(r"(?!FIG)[A-Z][A-Z ]{9,}")
_DESCRIPTION = re.compile(r"\W*(?:Description|Beschreibung|발명의 설명|명세서|[発考][明案]の詳細な説明|技术领域)\W*$")
_END = re.compile(r"(?i)references cited in the desc|in der beschreibung aufgef|(european|international) search report")
_COMMON_WORDS = {"en": "the and of with is for", "de": "der die und mit ist ein zum", "fr": "le la les une est des"}


def language_of(text: str) -> str | None:
    sample = " ".join(text[start : start + 500] for start in range(0, len(text), max(500, len(text) // 16)))
    for language, script in (("ko", "[\uac00-\ud7a3]"), ("ja", "[\u3040-\u30ff]"), ("zh", "[\u4e00-\u9fff]")):
        if len(re.findall(script, sample)) > len(sample) / (4 if language == "zh" else 10):
            return language
    words = Counter(sample.lower().split())
    counts = {language: sum(words[word] for word in common.split()) for language, common in _COMMON_WORDS.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def joined(lines: Iterable[str]) -> str:
    """The lines as one, with broken words mended."""
    text = re.sub(r"(?<=[a-zäöüé])-\n(?=[a-zäöüé])|(?<=[A-Z]{2})-\n(?=[A-Z]{2})", "", "\n".join(lines))
    return " ".join(re.sub(rf"(?<=[-{_UNSPACED}])\n|\n(?=[{_UNSPACED}])", "", text).split())


def _paragraphs(pages: Iterable[Sequence[Line]]) -> Iterator[str]:
    pending: list[Line] = []
    for lines in pages:
        full = sorted(line.box.width for line in lines)[len(lines) * 3 // 4] if lines else 0
        for line in lines:
            in_margin = not MARGIN < line.box.centre[1] < 102 - MARGIN
            if (in_margin and line.box.width < 0.7 * full and not _CLAIMS.match(line.text)) or line.text.isdigit():
                continue
            if pending:
                last = pending[-1]
                closed = bool(re.search(r"[.;:。]\W?$|[;,] ?(and|und|et),?$", last.text))
                indented = 0.8 < line.box.left - last.box.left < 8
                short = last.box.width < 0.8 * full and not last.text.endswith("-") and not line.text[0].islower()
                opens = bool(_OPENING.match(line.text))
                heading = _CLAIMS.match(line.text) or _CLAIMS.match(last.text) or line.text[0] == "【"
                heading = heading or bool(_HEADING.fullmatch(line.text)) != bool(_HEADING.fullmatch(last.text))
                if _NUMBERED.match(line.text) or short or (closed and (indented or opens)) or heading:
                    yield joined(line.text for line in pending)
                    pending = []
            pending.append(line)
    yield joined(line.text for line in pending)


def sections(pages: Iterable[Sequence[Line]]) -> tuple[list[str], list[str]]:
    """The paragraphs of the description, and those of the claims."""
    description: list[str] = []
    claims: list[str] = []
    current = description
    for paragraph in _paragraphs(pages):
        if _CLAIMS.match(paragraph):
            current = claims
        elif _DESCRIPTION.match(paragraph):
            current = description
        elif claims and _END.search(paragraph):
            current = []
        if text := paragraph[number.end() :] if (number := _NUMBERED.match(paragraph)) else paragraph:
            current.append(text)
    return description, claims
