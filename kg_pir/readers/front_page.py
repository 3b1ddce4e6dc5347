"""Bibliographic data from a printed front page, by its INID codes or, on old patents, its set phrases."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from kg_pir.model import Date, Document, Line, Number, Priority, Source, Text
from kg_pir.notation.codes import find_codes, find_locarno
from kg_pir.notation.dates import find_dates, parse_date
from kg_pir.notation.numbers import application_number, parse_number, priority
from kg_pir.readers.layout import unique
from kg_pir.readers.running_text import joined, language_of

INID = re.compile(r"(?<!LOC)(?<!LOC )[(\[]\s?(1[0-9]|2[1-6]|3[0-3]|4[1-8]|5[1-8]|6[0-5]|7[1-6]|8[1-7]|\*{1,2})\s?[)\]]")
_WITH_OFFICE = re.compile(
    r"(?<![A-Z/])(?:US|EP|WO|DE|JP|CN|GB|FR|CA|AU|AT|CH|ES|RU|TW|NL)\s?(?:D|RE|PP)?\s?\d[\d "
    r",./-]{4,18}\d\s?(?:[A-CEPSTUY][\dIl]?)?(?![\w,])"
)
_KOREAN = re.compile(r"(등록|공개)(?:특허|실용신안|번호)\s*([12]0-[\d-]{7,12})")
_BARE = re.compile(
    r"(?i)(?:(Des|Re|Plant)\W*(?:Pat(?:ent)?\W*)?(\d{1,3}(?:[,.]?\d{3})?)|(?<![\d,./])((?:\d[,. "
    r"]{0,2})?\d{3}[,. ]{0,2}\d{3}))(?![\d/])"
)
_MASTHEADS = {
    "US": r"united\s*state|u\.\s?s\.\s*patent|sheets.{0,3}sheet|^\W*filed\b",
    "DE": r"patentschrift|patentamt|gebrauchsmuster|offenlegungsschrift|auslegeschrift",
    "GB": r"(patent|complete|provisional)\s*specification",
    "FR": r"brevet\s*d.invention|r.publique\s*fran",
}
# The words between a code and its value.
_FIELD_NAME = re.compile(
    r"^\W*(?:[^:：\d,]{0,45}[:：]|【[^】]*】|(?:applicant|inventor|assignee)s?\b\.?|"
    r"申请人|专利权人|发明人|发明名称|实用新型名称|摘\s*要|出願人|特許権者|実用新案権者|発明者|考案者|"
    r"출원인|특허권자|발명자|발명의\s*명칭|요\s*약)\s*",
    re.IGNORECASE,
)
_ABSTRACT_NAME = re.compile(
    r"(?i)^\W*(?:abstract(?: of the disclosure)?|abrégé|zusammenfassung|摘\s*要|要\s*約】|요\s*약)\s*:?\s*"
)
_COMPANY_FORM = (
    r"(?:Inc|Ltd|LLC|L\.?L\.?C|L\.?P|Co(?!\.? (?!Ltd)\w)|Corp|Limited|Incorporated|S\.?A|N\.?V|B\.?V|Jr|Sr|II+)\b\.?"
)
_ENDS_COMPANY = re.compile(
    rf"\b(?:{_COMPANY_FORM}|(?:Corporation|Company|GmbH|AG|KG|AB|Oy|S\.p\.A\.|Kaisha|plc)$)", re.I
)
_COUNTRY = re.compile(r"\(\s?[A-Z]{2}\s?\)[;,.]?|, [A-Z]{2}$|;")
_HEADER_PERCENT = 13
# Percent of the page's height. What follows the abstract after such a gap is the writing in a drawing.
_DRAWING_GAP = 1.8


def _fields(lines: Sequence[Line]) -> dict[str, list[str]]:
    """The lines that follow each code."""
    fields: dict[str, list[str]] = {}
    current: list[str] = []
    in_abstract = False
    # A field may run on from the left column to the right one, under the masthead.
    lines = sorted(lines, key=lambda line: not (line.box.bottom < _HEADER_PERCENT + 1 and line.box.left > 45))
    for last, line in zip([*lines[:1], *lines], lines, strict=False):
        if in_abstract and len(current) > 2 and line.box.top - last.box.bottom > _DRAWING_GAP:
            current = []
        # Abstracts cite reference numerals in brackets, which look just like codes.
        pieces = [line.text] if in_abstract and not re.match(r"\(\d\d\) ?[A-Z]", line.text) else INID.split(line.text)
        if "57" in pieces[1::2]:
            head, _, abstract = re.split(r"([(\[]\s?57\s?[)\]])", line.text, maxsplit=1)
            pieces = [*INID.split(head), "57", abstract]
        current.append(pieces[0])
        for code, text in zip(pieces[1::2], pieces[2::2], strict=True):
            current, in_abstract = fields.setdefault(code, []), code == "57"
            current.append(text)
    return {code: [text.strip() for text in texts if text.strip()] for code, texts in fields.items()}


def find_number(front: Sequence[Line], headers: Sequence[Sequence[Line]]) -> Number | None:
    """The number that the front page and the headers of all pages agree on."""
    fields = _fields(front)
    top = [line.text for line in front if line.box.top < 2.5 * _HEADER_PERCENT]
    texts = [" ".join(fields.get(code, [])[:3]) for code in ("10", "11")] * 2 + top
    texts += ["   ".join(line.text for line in lines if line.box.top < _HEADER_PERCENT) for lines in headers]
    everything = "\n".join([*texts, *(line.text for line in front)])
    votes: Counter[Number | None] = Counter()
    for text in texts:
        for found in _WITH_OFFICE.findall(text):
            votes[parse_number(re.sub(r"(?<=\d )([A-C])[Il]$|(?<=\d)([A-C])[Il]$", r"\1\g<2>1", found.strip()))] += 1
        for stage, digits in _KOREAN.findall(text):
            kind = {"등록1": "B1", "등록2": "Y1", "공개1": "A", "공개2": "U"}[stage + digits[0]]
            votes[parse_number(digits + kind, "KR")] += 1
    del votes[None]
    if not votes:
        office = next((key for key, words in _MASTHEADS.items() if re.search(words, everything, re.I | re.M)), None)
        for series, digits, plain in (found for text in texts for found in _BARE.findall(text)):
            votes[parse_number(f"{series}{digits}{plain}", office)] += 3 if series else 1
    stems: Counter[str] = Counter()
    for number, count in votes.items():
        stems[number.stem if number else ""] += count if number else 0
    ranked = [
        (stems[number.stem], bool(number.kind), count, str(number), number) for number, count in votes.items() if number
    ]
    return max(ranked, key=lambda entry: entry[:4])[-1] if ranked else None


def _value(lines: Sequence[str]) -> str:
    return _FIELD_NAME.sub("", joined(lines), count=1)


def _asian_parties(lines: Sequence[str], office: str) -> list[str]:
    """Each party has its name on one line and its address below. In Japan, a registration number comes first."""
    address = r"\d|地址|계속|続く|[都道府県国][^株]*[市区郡、]|^\S+[시도] \S+[시구군]|^\S*\)|内$|民国|共和国|合衆国"
    if office == "JP":
        return [
            joined(
                takewhile(
                    lambda line: not re.search(address, line),
                    dropwhile(lambda line: re.search(r"\d{9}", line), lines[:4]),
                )
            )
        ]
    names = [line for line in lines if not re.search(address, line)]
    return names[0].split() if names and office == "CN" else names


def _party(entry: str, office: str) -> str:
    """The name in one party's name and address."""
    lines = [line.strip("•· ") for line in entry.strip().splitlines()]
    text = joined(lines)
    if office == "EP":  # the name has lines of its own: one, unless a company's name ends on a later one
        is_person = re.match(r"[^,]+, \w+", text) and "," in lines[0] and not _ENDS_COMPANY.search(lines[0])
        ends = (i for i, line in enumerate(lines[:3]) if _ENDS_COMPANY.search(line) and not is_person)
        return joined(lines[: next(ends, 0) + 1]) if len(lines) > 1 else ""
    if office == "WO":
        latin = re.search(r"\(([A-Z][^()]{3,})\)", text)
        return latin[1] if latin else text.partition("[")[0] if "[" in text else ""
    match = re.match(rf"[^,]+(?:,\s*{_COMPANY_FORM})*", text, re.IGNORECASE)
    return match[0] if match and ("," in text or _ENDS_COMPANY.search(text)) and not text.startswith("(") else ""


def _parties(lines: Sequence[str], office: str) -> list[str]:
    lines = [unicodedata.normalize("NFKC", _FIELD_NAME.sub("", line, count=1)).strip() for line in lines]
    if office in ("CN", "JP", "KR"):
        return list(filter(None, _asian_parties(list(filter(None, lines)), office)))
    names = (_party(entry, office).strip(" ,") for entry in _COUNTRY.split("\n".join(filter(None, lines))))
    return [name for name in names if 2 < len(name) < 120]


def _priorities(lines: Sequence[str], home: str) -> list[Priority]:
    found = []
    for line in lines:
        if dates := find_dates(line):
            date, _, end = dates[-1]
            rest = re.sub(r"\S*\s*\($", "", line[: dates[0][1]]) + "  " + line[end:]
            office = re.search(r"\b[A-Z]{2}\b", rest)
            country = "JP" if "Japan" in rest else office[0] if office else home
            found.append(priority(max(re.findall(r"\d(?:[/,. -]?\d)*", rest), key=len, default=""), country, date))
    return found


def _earlier_applications(lines: Sequence[str]) -> list[Priority]:
    claims = re.findall(r"(\d\d/\d{3},? ?\d{3}),? ?\w* on (.{8,15}\d)", joined(lines))
    return [priority(serial, "US", parse_date(date)) for serial, date in claims]


def _citations(lines: Sequence[str]) -> list[Number | None]:
    found = []
    for line in lines:
        if us := re.match(
            r"((?:D|RE|Des\. ?|Re\. ?)?\d{1,3}(?:,\d{3}){1,2}|20\d\d/\d{7})\s*([ABSE]\d?\b)?[\s*]+\d\d?/\d{4}", line
        ):
            found.append(parse_number(us[1] + (us[2] or ""), "US"))
        elif foreign := re.match(r"([A-Z]{2}\s?\d[\d/ -]{4,}?(?: ?[A-Z]\d?\b)?)(?:[\s*]+\d\d?/\d{4}|\*?$)", line):
            found.append(parse_number(foreign[1]))
        else:
            found += map(parse_number, re.findall(r"[A-Z]{2}-[A-Z]\d?-\s?[\d /]+\d", line))
    return found


def _date_after(words: str, text: str) -> Date | None:
    """A date that stands past another INID code is that field's."""
    stretches = (text[match.end() : match.end() + 45] for match in re.finditer(words, text, re.IGNORECASE))
    return next(filter(None, (parse_date(INID.split(stretch)[0]) for stretch in stretches)), None)


def _three_titles(lines: Sequence[str], page: str) -> tuple[Text, ...]:
    """A European grant has its title in the language of the page, then in the other two. Each ends in a short line."""
    ends = sorted(sorted(range(len(lines) - 1), key=lambda i: len(lines[i]))[:2])
    if len(ends) < 2:
        return ()
    own = "de" if "PATENTSCHRIFT" in page else "fr" if "FASCICULE" in page else "en"
    pieces = (lines[: ends[0] + 1], lines[ends[0] + 1 : ends[1] + 1], lines[ends[1] + 1 :])
    languages = sorted(("de", "en", "fr"), key=lambda language: language != own)
    return tuple(map(Text, map(joined, pieces), languages, strict=True))


def _old_title(lines: Sequence[Line]) -> str:
    """Before INID codes, the title stood in capitals under the masthead, or began with "Improvements"."""
    texts = [line.text for line in lines]
    for i, text in enumerate(texts):
        if re.match(r"Improve(ments?|d) ", text):
            return joined(texts[i : i + 1 + (not text.endswith("."))])
        if re.search("(?i)united states|patent office", text):
            masthead = r"PATENT OFFICE|UNITED STATES|SEARCH ROOM|\d{3}"
            return joined(
                takewhile(str.isupper, (line for line in texts[i + 1 : i + 9] if not re.search(masthead, line)))
            )
    return ""


def read_front_page(
    lines: Sequence[Line], number: Number | None, source: Source, continued: Sequence[Line] = ()
) -> Document:
    fields = _fields(lines)
    office = number.office if number else ""
    page = "\n".join(line.text for line in lines)

    def of(*codes: str) -> list[str]:
        return next((fields[code] for code in codes if fields.get(code)), [])

    def date(*codes: str) -> Date | None:
        return next(filter(None, (parse_date(" ".join(fields.get(code, [])[:3])) for code in codes)), None)

    def text(value: str) -> tuple[Text, ...]:
        return (Text(value, language_of(value) or language_of(page)),) if value else ()

    own_number = r"\W*".join(number.serial) + r"\s?[A-Z]\d?\s" if number else "$^"
    titles = list(takewhile(lambda line: not re.match(r"\((Forts|Cont)|요\s*약$|JP ?\d|公 ?報", line), of("54")))
    abstract = re.split(
        r"\d+ Claims?, \d+ Draw|\n[A-Z]{2} ?[\d /]{7,} ?[A-C]\d?\n|대\s*표\s*도|权利要求书\d|Printed by",
        "\n".join(of("57")),
    )[0]
    serial = re.search(r"(?:PCT/[A-Z]{2})?\d[\d/,. -]{4,}[\dX]", " ".join(of("21")[:2]))
    # The JPO gives the number, date and office of each priority a code of its own.
    claimed = re.findall(r"(?s)\(31\)\D*([^\n(]+).*?\(32\).*?\(([\d. ]+)\).*?\(33\).*?\(([A-Z]{2})\)", page)
    separately = [f"{day} {country} {digits}" for digits, day, country in claimed]
    # Before INID codes, the parties stood in a sentence under the title.
    assigned = re.search(
        r"(?i)as+ignors?,?(?: by [^,]+,)? to (?:the )?([^,]+(?:, (?:Inc|Ltd)\.)?)", joined(page.splitlines()[:25])
    )
    # On US pages the list runs on in the other column, under the masthead, and on the next pages.
    citing = (
        [line.text for line in (*lines, *continued) if re.search(r"\d/\d{4}\b", line.text)]
        if office == "US"
        else of("56")
    )
    old_codes = re.findall(r"Int\W+\w\w\W+(.*)", page)[:1]
    inventors = _parties(of("72", "75", "76"), office)
    applicants = _parties(of("71"), office) or _parties(of("73"), office)
    if office == "US" and set(applicants) <= set(inventors):
        applicants += _parties(of("73"), office)
    return Document(
        source=source,
        number=number,
        titles=(_three_titles(titles, page) if office == "EP" and number and number.kind[:1] == "B" else ())
        or text(_value(titles[:1] if office == "WO" else titles[:5]) or _old_title(lines)),
        abstracts=text(_ABSTRACT_NAME.sub("", joined(abstract.splitlines())))
        if not re.match(r"\W*CLAIM|\W*特許請求|Hauptanspruch", abstract)
        else (),
        issued=date(*(("43", "45") if number and number.kind[:1] in ("A", "U") else ("45", "43")))
        or _date_after(own_number, page)
        or _date_after(r"patented|[\[(]45[\])]|ausgegeben\s*am|published|accepted|publié le", page),
        filed=date("22") or _date_after(r"\bfiled|application( date)?|patentiert.{5,30}vom|demandé le", page),
        application=application_number(serial[0], office) if serial else None,
        priorities=unique(
            [*_priorities(of("30") + separately, office), *_earlier_applications(of("63") + of("62") + of("60"))]
        ),
        applicants=unique(applicants or [assigned and assigned[1]]),
        inventors=unique(inventors),
        ipc=unique(find_codes(re.split(r"U\.?S\.? Cl", " ".join(of("51") or old_codes))[0])),
        cpc=unique(find_codes(" ".join(of("52")))),
        locarno=unique(find_locarno(" ".join(of("51")[:3]))) if number and number.serial[0] == "D" else (),
        cites=unique(cited for cited in _citations(citing) if cited and not (number and cited.stem == number.stem)),
    )
