"""USPTO applications of 2001 to 2004 ("pap")."""

from kg_pir.readers.layout import Layout

_HEAD = "subdoc-bibliographic-information"
LAYOUT = Layout(
    home="US",
    default_language="en",
    publication=f"{_HEAD}/document-id",
    application=f"{_HEAD}/domestic-filing-data",
    priorities=f"{_HEAD}/foreign-priority-data | {_HEAD}//non-provisional-of-provisional/document-id",
    office="country-code",
    serial=".//doc-number",
    kind="kind-code",
    date="document-date | filing-date",
    titles=f"{_HEAD}//title-of-invention",
    abstracts="subdoc-abstract",
    claims="subdoc-claims",
    description="subdoc-description",
    drawing_description="subdoc-description//brief-description-of-drawings",
    applicants=f"{_HEAD}/assignee",
    inventors=f"{_HEAD}/inventors/*",
    name=(".//given-name", ".//middle-name", ".//family-name | .//organization-name"),
    ipc=f"{_HEAD}//ipc",
    sheet_files="subdoc-drawings//image/@file",
)
