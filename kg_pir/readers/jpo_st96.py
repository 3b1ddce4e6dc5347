"""JPO publications since 2022, in WIPO ST.96."""

from kg_pir.readers.layout import Layout

_HEAD = "*[contains(name(), 'BibliographicData')]"
LAYOUT = Layout(
    home="JP",
    default_language="ja",
    publication=_HEAD,
    application=f"{_HEAD}/ApplicationIdentification",
    priorities=f"{_HEAD}//PriorityClaim",
    office="IPOfficeCode",
    serial="*/PublicationNumber | ApplicationNumber",
    kind="PlainLanguageDesignationText",
    date="*/PublicationDate | FilingDate",
    titles=f"{_HEAD}/InventionTitle",
    abstracts="Abstract",
    claims="Claims",
    description="Description",
    drawing_description="Description//DrawingDescription",
    applicants=f"{_HEAD}//Applicant",
    inventors=f"{_HEAD}//Inventor",
    name=(".//Name",),
    ipc=f"{_HEAD}/IPCClassification/*",
    sheet_files="Drawings//FileName",
)
