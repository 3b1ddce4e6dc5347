"""USPTO grants of 2001 to 2004 (version 2.5), whose tags are those of WIPO ST.32."""

from kg_pir.readers.layout import Layout

LAYOUT = Layout(
    home="US",
    default_language="en",
    publication="SDOBI/B100",
    application="SDOBI/B200",
    priorities="SDOBI/B300 | SDOBI/B600/B680US/DOC",
    citations="SDOBI//B561/PCIT/DOC",
    office="B190 | B330 | CTRY",
    serial="B110 | B210 | B310 | DNUM",
    kind="B130 | KIND",
    date="B140 | B220 | B320 | DATE",
    titles="SDOBI/B500/B540",
    abstracts="SDOAB",
    claims="SDOCL",
    description="SDODE",
    drawing_description="SDODE/DRWDESC",
    applicants="SDOBI/B700/B730/B731",
    inventors="SDOBI/B700/B720/B721",
    name=(".//FNM", ".//SNM | .//ONM"),
    ipc="SDOBI/B500/B510/*",
    locarno="SDOBI[starts-with(normalize-space(B100/B110), 'D')]/B500/B510/B511",
    sheet_files="SDODR/EMI/@FILE",
)
