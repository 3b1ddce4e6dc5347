import random

import pytest
from fixtures import grant

from kg_pir.errors import InputError
from kg_pir.model import Box, Date, Line, Priority, Source, Text
from kg_pir.notation.codes import find_codes, lineage
from kg_pir.notation.dates import parse_date
from kg_pir.notation.numbers import application_number, number_in_name, parse_number
from kg_pir.readers import markup
from kg_pir.readers.front_page import find_number, read_front_page
from kg_pir.readers.fulltext import read_block


@pytest.mark.parametrize(
    ("normal", "spellings"),
    [
        ("US20220110447A1", ["US2022110447A1", "US 2022/0110447 A1", "us-20220110447-a1", "US-A1- 2022 110 447"]),
        ("USD939807S1", ["D0939807", "USD939,807 S", "Des. 939,807"]),
        ("US6334226B1", ["US06334226B1", "US 6,334,226 B1"]),
        ("USRE45000E1", ["RE45,000 E", "USRE045000E1"]),
        ("USPP881", ["PP00881"]),
        ("EP0449582B1", ["EP 0 449 582 B1", "ep449582b1", "EP-0449582-B1", "ＥＰ0449582 (B1)"]),
        ("WO2005010046A1", ["WO 2005/010046 A1", "WO2005/10046A1"]),
        ("KR1020250036007A", ["KR 10-2025-0036007 A", "KR20250036007A"]),
        ("DE202011106116U1", ["DE 20 2011 106 116 U1"]),
    ],
)
def test_spellings_of_a_number(normal, spellings):
    assert {str(parse_number(text)) for text in [normal, *spellings]} == {normal}


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("USD0907292-20210105-D00001", "USD907292S1"),
        ("US20060085912A1-20060427-D00003", "US20060085912A1"),
        ("GB.364305.A-003", "GB364305A"),
        ("ep1000000a1 (2)", "EP1000000A1"),
        ("AU2022200103-1", "AU2022200103"),
        ("IMG_20240101", "None"),
        ("scan-0001", "None"),
    ],
)
def test_numbers_in_file_names(name, number):
    assert str(number_in_name(name)) == number


def test_spellings_of_an_application():
    assert {application_number(text, "US") for text in ("13/547,826", "US201213547826", "13547826")} == {"US13547826"}
    assert {application_number(text, "US") for text in ("PCT/US2013/050328", "WO2013US50328")} == {"WO2013US50328"}
    assert application_number("99203729.1", "EP") == application_number("EP99203729", None)


def test_dates():
    for text in ("20030304", "2003-03-04", "04.03.2003", "Mar. 4, 2003", "4. März 2003", "2003년03월04일", "2003.3.4"):
        assert parse_date(text) == Date("2003-03-04")
    assert parse_date("20000600") == Date("2000-06-01", partial=True)
    assert parse_date("03/04/2003") is parse_date("20031345") is None


def test_classification_codes():
    for text in ("G06F 15/16", "G06F015/16", "G06F 1516", " 7G 06F  15/16   A", "G06F  15/16        20060101AFI"):
        assert find_codes(text) == ["G06F 15/16"]
    assert lineage("g02b13/04") == ["G02B 13/04", "G02B 13/00", "G02B", "G02", "G"]


CAPTION = "FIG. 1 is a view."
FORMATS = {
    "US6000001B1": f"""<PATDOC><SDOBI><B100><B110><DNUM><PDAT>06000001</PDAT></DNUM></B110><B130><PDAT>B1</PDAT></B130>
        <B140><DATE><PDAT>20020101</PDAT></DATE></B140></B100><B500><B510><B511><PDAT>F16K  100</PDAT></B511></B510>
        <B540><STEXT><PDAT>Valve</PDAT></STEXT></B540></B500></SDOBI><SDODE><DRWDESC><PARA>{CAPTION}</PARA></DRWDESC></SDODE></PATDOC>""",
    "US20020000001A1": f"""<patent-application-publication><subdoc-bibliographic-information><document-id>
        <doc-number>20020000001</doc-number><kind-code>A1</kind-code><document-date>20020101</document-date></document-id>
        <technical-information><ipc>F16K001/00</ipc><title-of-invention>Valve</title-of-invention></technical-information>
        </subdoc-bibliographic-information><subdoc-description><paragraph>{CAPTION}</paragraph></subdoc-description>
        </patent-application-publication>""",
    "EP9000001A1": f"""<ep-patent-document lang="en" country="EP" doc-number="9000001" kind="A1"
    date-publ="20020101"><SDOBI>
        <B500><B510EP><classification-ipcr><text>F16K   1/00</text></classification-ipcr></B510EP>
        <B540><B541>en</B541><B542>Valve</B542></B540></B500></SDOBI><description><p>{CAPTION}</p></description></ep-patent-document>""",
    "EP9000002B1": f"""<patent-document country="EP" doc-number="9000002" kind="B1" date="20020101" lang="EN">
    <bibliographic-data>
        <technical-data><classifications-ipcr><classification-ipcr>F16K 1/00</classification-ipcr>
        </classifications-ipcr>
        <invention-title lang="EN">Valve</invention-title></technical-data></bibliographic-data>
        <description><p>{CAPTION}</p></description></patent-document>""",
    "WO2002000001A1": f"""<ops:world-patent-data xmlns="http://www.epo.org/exchange" xmlns:ops="http://ops.epo.org"><exchange-document>
        <bibliographic-data><publication-reference><document-id document-id-type="docdb"><country>WO</country>
        <doc-number>2002000001</doc-number><kind>A1</kind><date>20020101</date></document-id></publication-reference>
        <classifications-ipcr><classification-ipcr><text>F16K 1/  00</text></classification-ipcr></classifications-ipcr>
        <invention-title lang="en">Valve</invention-title></bibliographic-data><description><p>{CAPTION}</p>
        </description>
        </exchange-document></ops:world-patent-data>""",
    "JP2002000001A": f"""<j:UnexaminedPatentPublication xmlns:j="urn:j"><j:UnexaminedPatentPublicationBibliographicData>
        <j:Identification><j:PublicationNumber>2002000001</j:PublicationNumber><j:PublicationDate>2002-01-01</j:PublicationDate>
        </j:Identification><j:PlainLanguageDesignationText>公開特許公報(A)</j:PlainLanguageDesignationText>
        <j:InventionTitle>Valve</j:InventionTitle><j:IPCClassification><j:Main>F16K 1/00</j:Main></j:IPCClassification>
        </j:UnexaminedPatentPublicationBibliographicData><j:Description><j:P>{CAPTION}</j:P></j:Description></j:UnexaminedPatentPublication>""",
    "US4000001A": (
        "HHHHHT APS1\nPATN\nWKU  040000015\nTTL  Valve\nISD  20020101\nCLAS\nICL  F16K  100\nDRWD\nPAR  FIG. 1 "
        "is\n      a view.\n"
    ),
}


@pytest.mark.parametrize("number", FORMATS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_each_format_as_people_save_it(number, encoding, newline):
    (document,) = read_block(FORMATS[number].replace("\n", newline).encode(encoding))
    assert (str(document.number), document.titles[0].value, document.issued) == (number, "Valve", Date("2002-01-01"))
    assert (document.ipc, document.description) == (("F16K 1/00",), (CAPTION,))


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16"])
def test_a_declared_encoding_is_followed_in_every_document(encoding):
    text = grant(title="Düse für Öl").replace("UTF-8", encoding)
    assert [document.titles for document in read_block((text * 2).encode(encoding))] == [
        (Text("Düse für Öl", "en"),)
    ] * 2


def test_entities_are_spelled_out_and_never_fetched(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    text = grant(title="&agr;&mdash;10³ Ｒ&D &leak;").replace("[ ]", f'[ <!ENTITY leak SYSTEM "{secret.as_uri()}"> ]')
    assert read_block(text.encode())[0].titles[0].value == "α—10³ R&D &leak;"


def test_blocks_hold_whole_documents(tmp_path, monkeypatch):
    monkeypatch.setattr(markup, "BLOCK", 701)
    (path := tmp_path / "week.xml").write_text("".join(grant(str(99000000 + n)) for n in range(50)))
    blocks = list(markup.blocks(path, 1 << 20))
    assert max(map(len, blocks)) < 2000
    assert [document.number.serial for block in blocks for document in read_block(block)] == [
        str(99000000 + n) for n in range(50)
    ]


def test_damaged_text_gives_documents_or_messages():
    dice = random.Random(0)
    for _ in range(400):
        data = bytearray(dice.choice([grant(), *FORMATS.values()]).encode())
        for _ in range(dice.randint(1, 4)):
            at = dice.randrange(len(data))
            data[at : at + dice.randint(0, 30)] = dice.choice([b"", b"<", b"&", b"\n", b"PATN\n"])
        assert all(isinstance(found, InputError) or found.number for found in read_block(bytes(data)))


def lines(text):
    return [Line(line.strip(), Box(10, 5 + n, 50, 6 + n)) for n, line in enumerate(text.splitlines())]


def test_a_european_grant_has_three_titles():
    page = lines("(11) EP 9 000 003 B1\n(54) VALVE FOR A PUMP WITH A LONG\nSTROKE\nVENTIL\nSOUPAPE\n(84) DE FR")
    titles = read_front_page(page, find_number(page, [page]), Source.TEXT_LAYER).titles
    assert titles == (Text("VALVE FOR A PUMP WITH A LONG STROKE", "en"), Text("VENTIL", "de"), Text("SOUPAPE", "fr"))


def test_an_illegible_filing_date_is_not_replaced_by_another():
    page = lines("(12) EUROPEAN PATENT APPLICATION\n(43) Published: 13.02.2019\n(22) Date of filing: 08.08.201")
    document = read_front_page(page, None, Source.TEXT_LAYER)
    assert (document.issued, document.filed) == (Date("2019-02-13"), None)


def test_a_european_front_page():
    page = lines(
        """(11) EP 9 000 003 A1
        (43) Veröffentlichungstag:
        13.02.2019 Patentblatt 2019/07
        (21) Anmeldenummer: 17000000.8
        (22) Anmeldetag: 08.08.2017
        (51) Int Cl.: G01N 33/50 (2006.01) A61B 5/00 (2006.01)
        (30) Priorität: 12.11.2016 NL 1000001
        (71) Anmelder: Beispiel Medizinische
        Geräte AG
        12345 Musterstadt (DE)
        (54) VENTIL FÜR EINE PUMPE
        (57) Das Ventil hat einen Sitz (21) und eine Feder
        (22), die es schließt."""
    )
    document = read_front_page(page, find_number(page, [page]), Source.TEXT_LAYER)
    assert (str(document.number), document.issued, document.filed) == (
        "EP9000003A1",
        Date("2019-02-13"),
        Date("2017-08-08"),
    )
    assert (document.applicants, document.ipc) == (("Beispiel Medizinische Geräte AG",), ("G01N 33/50", "A61B 5/00"))
    assert document.priorities == (Priority("NL1000001", Date("2016-11-12")),)
    assert document.abstracts == (Text("Das Ventil hat einen Sitz (21) und eine Feder (22), die es schließt.", "de"),)
