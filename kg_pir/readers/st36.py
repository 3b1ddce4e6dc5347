"""The formats that follow WIPO ST.36: USPTO 4.x, WIPO, CLEF-IP and MAREC, EPO OPS, and the JPO gazette."""

from dataclasses import replace

from kg_pir.model import Source
from kg_pir.readers.layout import Layout

_HEAD = "*[contains(name(), 'bibliographic-data')]"
_PARTIES = f"{_HEAD}/*[name() = 'parties' or name() = 'us-parties']"


def _one_spelling(parties: str) -> str:
    """Aggregators list each party in several spellings. Keep that of the first."""
    return f"{parties}[concat(@format, @data-format) = concat(../*[1]/@format, ../*[1]/@data-format)]"


ST36 = Layout(
    publication=f"{_HEAD}/publication-reference | self::*[@doc-number and not({_HEAD}/publication-reference)]",
    application=f"{_HEAD}/application-reference",
    priorities=f"{_HEAD}/priority-claims/priority-claim | {_HEAD}/us-related-documents/us-provisional-application"
    f" | {_HEAD}/us-related-documents/*[starts-with(name(), 'continu') or name() = 'division']/relation/parent-doc",
    citations=f"{_HEAD}//patcit[document-id]",
    office="(document-id[@document-id-type = 'docdb' or not(@document-id-type)] | .)/country | @country",
    serial="(document-id[@document-id-type = 'docdb'] | self::*[not(*/@document-id-type = 'docdb')]/document-id | .)"
    "/doc-number | @doc-number",
    kind="(document-id | .)/kind | self::*[@doc-number]/@kind",
    date="(document-id | .)/date | @date",
    titles=f"{_HEAD}//invention-title",
    abstracts="abstract",
    claims="claims",
    description="description",
    drawing_description="description//description-of-drawings",
    applicants=_one_spelling(f"{_PARTIES}//*[name() = 'applicant' or name() = 'us-applicant']")
    + f" | {_HEAD}/assignees/assignee",
    inventors=_one_spelling(f"{_PARTIES}//inventor") + f" | {_PARTIES}//*[@app-type = 'applicant-inventor']",
    name=(".//first-name", ".//middle-name", "(.//last-name | .//orgname | .//name)[1]"),
    ipc=f"({_HEAD} | {_HEAD}/technical-data)/*[name() = 'classifications-ipcr' or name() = 'classification-ipc']/*",
    cpc=f"({_HEAD} | {_HEAD}/technical-data)/classifications-cpc//classification-cpc | {_HEAD}//patent-classification",
    locarno=f"{_HEAD}/classification-locarno/main-classification",
    sheet_files="drawings//img/@file",
)
USPTO = replace(ST36, home="US", default_language="en")
# It follows its grant in a weekly file, and says no more of it than its number and date.
SEQUENCE_LISTING = replace(USPTO, source=Source.AGGREGATOR, publication="publication-reference")
JPO = replace(ST36, home="JP", default_language="ja")
MAREC = replace(ST36, source=Source.AGGREGATOR, issued="@date")
OPS = replace(ST36, source=Source.AGGREGATOR, documents="descendant-or-self::*[bibliographic-data]")
