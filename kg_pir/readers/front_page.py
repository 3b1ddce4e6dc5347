"""Bibliographic data from a printed front page, by its INID codes or, on old patents, its set phrases."""

import re
from collections import Counter
from collections.abc import Sequence

from kg_pir.classification import find_codes, find_locarno
from kg_pir.dates import find_dates, parse_date
from kg_pir.model import Date, Document, Line, Number, Priority, Source, Text
from kg_pir.numbers import application_number, parse_number, priority
from kg_pir.readers.layout import unique
from kg_pir.readers.running_text import joined, language_of

INID = re.compile(r"[(\[]\s?(1[0-9]|2[1-6]|3[0-3]|4[1-8]|5[1-8]|6[0-5]|7[1-6]|8[1-7]|\*{1,2})\s?[)\]]")
_WITH_OFFICE = re.compile(
    r"(?<![A-Z/])(?:US|EP|WO|DE|JP|CN|GB|FR|CA|AU|AT|CH|ES|RU|TW|NL)\s?(?:D|RE|PP)?\s?\d[\d ,./-]{4,18}\d\s?(?:[A-CEPSTUY][\dIl]?)?(?![\w,])"
)
_KOREAN = re.compile(r"(등록|공개)(?:특허|실용신안|번호)\s*([12]0-[\d-]{7,12})")
_BARE = re.compile(
    r"(?i)(?:(Des|Re|Plant)\W*(?:Pat(?:ent)?\W*)?(\d{1,3}(?:[,.]?\d{3})?)|(?<![\d,./])((?:\d[,. ]{0,2})?\d{3}[,. ]{0,2}\d{3}))(?![\d/])"
)
_MASTHEADS = {
    "US": r"united\s*state|u\.\s?s\.\s*patent|sheets.{0,3}sheet|^\W*filed\b",
    "DE": r"patentschrift|patentamt|gebrauchsmuster|offenlegungsschrift|auslegeschrift",
    "GB": r"(patent|complete|provisional)\s*specification",
    "FR": r"brevet\s*d.invention|r.publique\s*fran",
}
# The words between a code and its value.
_FIELD_NAME = re.compile(
    r"^\W*(?:[^:：\d]{0,45}[:：]|【[^】]*】|abstract(?: of the disclosure)?|(?:applicant|inventor|assignee)s?\b\.?|"
    r"申请人|专利权人|发明人|发明名称|实用新型名称|摘\s*要|出願人|特許権者|実用新案権者|発明者|考案者|"
    r"출원인|특허권자|발명자|발명의\s*명칭|요\s*약)\s*",
    re.IGNORECASE,
)
_COMPANY_FORM = r"(?:Inc|Ltd|LLC|L\.?L\.?C|L\.?P|Co|Corp|Limited|Incorporated|S\.?A|N\.?V|B\.?V|Jr|Sr|II+)\b\.?"
_COUNTRY = re.compile(r"\(\s?[A-Z]{2}\s?\)[;,.]?|, [A-Z]{2}$|;")
_HEADER_PERCENT = 13


def _fields(lines: Sequence[Line]) -> dict[str, list[str]]:
    """The lines that follow each code."""
    fields: dict[str, list[str]] = {}
    current: list[str] = []
    in_abstract = False
    for line in lines:
        # Abstracts cite reference numerals in brackets, which look just like codes.
        pieces = [line.text] if in_abstract and not re.match(r"\(\d\d\) ?[A-Z]", line.text) else INID.split(line.text)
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


def _parties(lines: Sequence[str], office: str) -> list[str]:
    """The names in a list of names and addresses."""
    lines = [text for line in lines if (text := _FIELD_NAME.sub("", line, count=1).strip())]
    if office in ("CN", "JP", "KR"):
        address = r"\d|地址|계속|[都道府県][^株]*[市区郡]|^\S+[시도] \S+[시구군]|^\S*\)|内$"
        names = [line for line in lines if not re.search(address, line)]
        return names[0].split() if names and office == "CN" else names[:1] if office == "JP" else names
    names = []
    for entry in _COUNTRY.split("\n".join(lines)):
        entry_lines = [line.strip("•· ") for line in entry.strip().splitlines()]
        if office == "EP":  # the name has lines of its own, and the address starts with the first that has a number
            name = joined(
                entry_lines[: next((i for i, line in enumerate(entry_lines) if re.search(r"\d", line)), -1) or 1]
            )
        elif office == "WO":
            latin = re.search(r"\(([A-Z][^()]+)\)", joined(entry_lines))
            name = latin[1] if latin else re.split(r"\[|;", joined(entry_lines))[0] if "[" in entry else ""
        else:
            match = re.match(rf"[^,]+(?:,\s*{_COMPANY_FORM})*", joined(entry_lines), re.IGNORECASE)
            name = match[0] if match and "," in entry else ""
        if 2 < len(name) < 120 and not re.match(r"(?i)\W*(cont|forts|both|all) ?", name[:5] if "(" in name[:1] else ""):
            names.append(name.strip(" ,"))
    return names


def _priorities(lines: Sequence[str], home: str) -> list[Priority]:
    found = []
    for line in lines:
        if dates := find_dates(line):
            rest = line
            for _, start, end in dates:
                rest = rest[:start] + " " * (end - start) + rest[end:]
            office = re.search(r"\b[A-Z]{2}\b", rest)
            serial = max(re.findall(r"\d[\d/,. -]*\d", rest), key=len, default="")
            found.append(priority(serial, office[0] if office else home, dates[0][0]))
    return found


def _citations(lines: Sequence[str]) -> list[Number | None]:
    found = []
    for line in lines:
        if us := re.match(
            r"((?:D|RE|Des\. ?|Re\. ?)?\d{1,3}(?:,\d{3}){1,2}|20\d\d/\d{7})\s*([ABSE]\d?\b)?[\s*]+\d\d?/\d{4}", line
        ):
            found.append(parse_number(us[1] + (us[2] or ""), "US"))
        elif foreign := re.match(r"([A-Z]{2}\s?[\d/-]{5,}(?: ?[A-Z]\d?\b)?)(?:[\s*]+\d\d?/\d{4}|\*?$)", line):
            found.append(parse_number(foreign[1]))
        else:
            found += map(parse_number, re.findall(r"[A-Z]{2}-[A-Z]\d?-\s?[\d /]+\d", line))
    return found


def _date_after(words: str, text: str) -> Date | None:
    found = (parse_date(text[match.end() : match.end() + 45]) for match in re.finditer(words, text, re.IGNORECASE))
    return next(filter(None, found), None)


def _old_title(lines: Sequence[Line], number: Number | None) -> str:
    """Before INID codes, the title stood in capitals under the number, or began with "Improvements"."""
    texts = [line.text for line in lines]
    for i, text in enumerate(texts):
        if re.match(r"Improve(ments?|d) ", text):
            return joined(texts[i : i + 1 + (not text.endswith("."))])
        if (
            number
            and number.office == "US"
            and re.sub(r"\D", "", text) == number.serial.lstrip("DP")
            and len(text) < 12
        ):
            title = re.match(r"(?:[A-Z][A-Z ,'-]+\n)+", "\n".join(texts[i + 1 : i + 5]) + "\n")
            if title and "PATENT" not in title[0]:
                return joined(title[0].splitlines())
    return ""


def read_front_page(lines: Sequence[Line], number: Number | None, source: Source) -> Document:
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
    titles = [line for line in of("54") if not re.match(r"\(?(Forts|Cont)", line)]
    abstract = re.split(
        r"\d+ Claims?, \d+ Draw|\n[A-Z]{2} ?[\d /]{7,} ?[A-C]\d?\n|대\s*표\s*도|权利要求书\d|Printed by",
        "\n".join(of("57")),
    )[0]
    serial = re.search(r"(?:PCT/[A-Z]{2})?\d[\d/,. -]{4,}[\dX]", " ".join(of("21")[:2]))
    inventors = _parties(of("72", "75", "76"), office)
    applicants = _parties(of("71"), office) or _parties(of("73"), office)
    if office == "US" and set(applicants) <= set(inventors):
        applicants += _parties(of("73"), office)
    return Document(
        source=source,
        number=number,
        titles=text(_value(titles[:1] if office == "WO" else titles[:5]) or _old_title(lines, number)),
        abstracts=text(_value(abstract.splitlines()))
        if not re.match(r"\W*CLAIM|【特許請求|Hauptanspruch", abstract)
        else (),
        issued=date(*(("43", "45") if number and number.kind[:1] in ("A", "U") else ("45", "43")))
        or _date_after(own_number, page)
        or _date_after(r"patented|ausgegeben\s*am|published|accepted|publié le", page),
        filed=date("22") or _date_after(r"\bfiled|application( date)?|patentiert.{5,30}vom|demandé le", page),
        application=application_number(serial[0], office) if serial else None,
        priorities=unique(_priorities(of("30") + of("60"), office)),
        applicants=unique(applicants),
        inventors=unique(inventors),
        ipc=unique(find_codes(re.split(r"FI\b|U\.?S\.? Cl", " ".join(of("51")))[0])),
        cpc=unique(find_codes(" ".join(of("52")))),
        locarno=unique(find_locarno(" ".join(of("51")[:3]))) if number and number.serial[0] == "D" else (),
        cites=unique(_citations([line.text for line in lines] if office == "US" else of("56"))),
    )
