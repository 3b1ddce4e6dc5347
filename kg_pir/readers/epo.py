"""The EPO's own publications: ep-patent-document."""

from kg_pir.readers.layout import Layout

LAYOUT = Layout(
    home="EP",
    publication=".",
    application="SDOBI/B200",
    priorities="SDOBI/B300/B310",
    citations="SDOBI//B561/text | ep-reference-list//patcit/document-id | search-report-data//patcit/document-id",
    office="@country | country | self::B310/following-sibling::B330[1]",
    serial="@doc-number | doc-number | B210 | self::B310",
    kind="@kind | kind",
    date="@date-publ | B220 | self::B310/following-sibling::B320[1]",
    titles="SDOBI/B500/B540/B542",
    title_language="preceding-sibling::B541[1]",
    abstracts="abstract",
    claims="claims",
    description="description",
    drawing_description="description//description-of-drawings",
    applicants="SDOBI/B700/B710/B711 | SDOBI/B700/B730/B731",
    inventors="SDOBI/B700/B720/B721",
    name=("snm",),
    ipc="SDOBI/B500/B510/* | SDOBI/B500/B510EP/*",
    cpc="SDOBI/B500/B520EP//classification-cpc",
    sheet_files="drawings//img/@file",
)
