"""Learns what each reference numeral stands for from the words that come before it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

_NUMERAL = r"[A-Za-z]{0,2}\d{1,4}[A-Za-z]{0,2}'{0,2}"
_MENTION = re.compile(
    rf"(?<![\dA-Za-z.,/-])(?P<numeral>{_NUMERAL})(?![\dA-Za-z%°]|[.,]\d| ?(?:mm|cm|nm|ms|Hz|%|°|degrees|percent)\b)"
)
_LIST_ENTRY = re.compile(
    rf"(?:^|[,;、] ?)(?P<numeral>{_NUMERAL})(?:\s*[:：…、-]+\s*|"
    rf"\s+)(?P<name>[^\W\d][^,;:、。\d]{{1,40}}?)\.?(?=[,;、。]|$)"
)
_ASIAN_NAME = re.compile(
    r"(?:前記|上記|所述|该|各|상기 )?([\u30a0-\u30ff\u4e00-\u9fff]{1,10}|[\uac00-\ud7a3]{1,10})\s?\(?$"
)
_WORDS_BEFORE = re.compile(r"((?:[^\W\d][\w/-]* ){0,3}[^\W\d][\w/-]*) \(?$")
_BREAKS = frozenset(
    """a an the said each every its their this that these those one two three of to in on at by for from with into onto
    through between and or as is are be being been has have having includes include including comprises comprise
    comprising which when where while if than then via within about over under along against around near such any all
    both another other respective corresponding may can will not also using uses use called named provides defines
    der die das des dem den ein eine einer eines einem einen und oder mit von zu zum zur im am auf ist sind wird
    le la les un une du de et ou par dans sur est sont""".split()  # noqa: SIM905
)
_NO_PARTS = re.compile(
    r"(?i)fig(s|ures?|ur|uren)?|abb|claims?|tables?|examples?|embodiments?|pages?|nos?|approximately|least|only|"
    r"equation|formula|numerals?|numbers?|anspruch|revendication|.*[图図]|도"
)


def _name_before(text: str) -> tuple[str, ...]:
    if asian := _ASIAN_NAME.search(text):
        return () if _NO_PARTS.fullmatch(asian[1]) else (asian[1],)
    match = _WORDS_BEFORE.search(text)
    words = match[1].split() if match else []
    start = max((i + 1 for i, word in enumerate(words) if word.lower() in _BREAKS), default=0)
    if not words or _NO_PARTS.fullmatch(words[-1]):
        return ()
    return tuple(word if word.isupper() else word.lower() for word in words[start:])


def find_part_names(paragraphs: Iterable[str], numerals: Collection[str]) -> dict[str, str]:
    """The name of each of these numerals that the text names: the longest ending that most of its mentions share."""
    wanted = {numeral.lower(): numeral for numeral in numerals}
    endings: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    listed: dict[str, str] = {}
    for paragraph in paragraphs if wanted else ():
        if re.match(_NUMERAL + r"[\s:：…、]", paragraph) and len(paragraph) < 400:
            listed |= {entry["numeral"].lower(): entry["name"].strip() for entry in _LIST_ENTRY.finditer(paragraph)}
        name: tuple[str, ...] = ()
        end = 0
        for mention in _MENTION.finditer(paragraph):
            # "levers 12 and 14" names both.
            if not re.fullmatch(r",? (and |or |und |et )?", paragraph[end : mention.start()][:8]):
                name = _name_before(paragraph[max(0, mention.start() - 70) : mention.start()])
            end = mention.end()
            endings[mention["numeral"].lower()].update(name[i:] for i in range(len(name)))
    names = {}
    for key, numeral in wanted.items():
        counts = endings.get(key) or endings.get(re.sub(r"[a-z']+$", "", key))
        if counts:
            head, total = max(((words, n) for words, n in counts.items() if len(words) == 1), key=lambda pair: pair[1])
            shared = [words for words, n in counts.items() if words[-1:] == head and 2 * n > total]
            longest = max(shared, key=len)
            names[numeral] = " ".join(longest)
        elif key in listed:
            names[numeral] = listed[key]
    return names
