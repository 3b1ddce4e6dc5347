"""USPTO grants of 1976 to 2001, in the fixed-column text of the Automated Patent System."""

import re
from dataclasses import dataclass, field

from kg_pir.errors import InputError
from kg_pir.model import Document, Source, Text
from kg_pir.notation.codes import find_codes, find_locarno
from kg_pir.notation.dates import parse_date
from kg_pir.notation.numbers import application_number, parse_number, priority
from kg_pir.readers.layout import unique
from kg_pir.readers.markup import tidy


@dataclass
class _Group:
    name: str
    fields: list[tuple[str, str]] = field(default_factory=list)

    def first(self, key: str) -> str:
        return next((tidy(value) for name, value in self.fields if name == key), "")

    @property
    def office(self) -> str:
        return self.first("CNT")[:2]  # JPX


def _groups(text: str) -> list[_Group]:
    groups = [_Group("")]
    for key, value in re.findall(r"(?m)^([A-Z][A-Z\d]{1,3})\b(.*(?:\n[ \t\r].*|\n$)*)", text):
        if len(key) == 4 and not value.strip():
            groups.append(_Group(key))
        else:
            groups[-1].fields.append((key, value.strip()))
    return groups


def read(text: str) -> Document:
    groups = _groups(text)

    def named(*names: str) -> list[_Group]:
        return [group for group in groups if group.name in names]

    def lines(*names: str) -> tuple[str, ...]:
        return tuple(tidy(value) for group in named(*names) for key, value in group.fields if key != "NUM" and value)

    def english(*paragraphs: str) -> tuple[Text, ...]:
        return (Text("\n".join(paragraphs), "en"),) if any(paragraphs) else ()

    def parties(name: str) -> tuple[str, ...]:
        return unique(" ".join(reversed(group.first("NAM").split("; ", 1))) for group in named(name))

    head = next(iter(named("PATN")), groups[0])
    # Both numbers end in a check digit.
    number = parse_number(head.first("WKU")[:8], "US")
    if not number:
        raise InputError("an APS record has no readable patent number (WKU)")
    codes = [value for group in named("CLAS") for key, value in group.fields if key == "ICL"]
    return Document(
        source=Source.OFFICE,
        number=parse_number(f"{number.stem}A") if number.serial.isdigit() else number,
        language="en",
        titles=english(head.first("TTL")),
        abstracts=english(*lines("ABST")),
        claims=english(*lines("CLMS", "DCLM")),
        description=lines("GOVT", "PARN", "BSUM", "DRWD", "DETD"),
        drawing_paragraphs=lines("DRWD"),
        issued=parse_date(head.first("ISD")),
        filed=parse_date(head.first("APD")),
        application=application_number(head.first("SRC").zfill(2) + head.first("APN")[:6], "US"),
        priorities=unique(
            priority(group.first("APN"), group.office, parse_date(group.first("APD"))) for group in named("PRIR")
        ),
        applicants=parties("ASSG"),
        inventors=parties("INVT"),
        ipc=unique(code for value in codes for code in find_codes(value)),
        locarno=unique(code for value in codes if number.serial[0] == "D" for code in find_locarno(value)),
        cites=unique(parse_number(group.first("PNO"), group.office or "US") for group in named("UREF", "FREF")),
    )
