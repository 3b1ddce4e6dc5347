"""What became of each file in an ingest, of a reindexing, and of a check."""

from dataclasses import dataclass, field
from typing import Literal

from kg_pir.model import Document, Role

Status = Literal["read", "unchanged", "partly read", "refused", "ignored"]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass
class Outcome:
    """A file is "ignored" if it lies in a folder or an archive and is of no kind that holds patents."""

    path: str
    status: Status
    number: str | None = None  # of its first document
    documents: int = 0
    sheets: int = 0
    figures: int = 0
    problems: list[str] = field(default_factory=list)

    def count(self, document: Document) -> None:
        self.number = self.number or (str(document.number) if document.number else None)
        self.documents += 1
        self.sheets += sum(sheet.role is not Role.TEXT_PAGE for sheet in document.sheets)
        self.figures += sum(len(sheet.figures) for sheet in document.sheets)

    def __str__(self) -> str:
        gave = [self.number or "no number" if self.documents == 1 else counted(self.documents, "document")]
        gave += [counted(self.sheets, "sheet"), counted(self.figures, "figure")] * bool(self.sheets or self.figures)
        problems = list(dict.fromkeys(self.problems))
        causes = "; ".join(problems[:3]) + f"; and {len(problems) - 3} more" * (len(problems) > 3)
        details = "; ".join(filter(None, [", ".join(gave) * bool(self.documents), causes]))
        return " ".join(f"{self.path}: {self.status}{': ' * bool(details)}{details}".splitlines())


@dataclass
class Checkup:
    """What a check, a backup or a restore found wrong."""

    repaired: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # that are left


@dataclass
class Reindexing:
    described: int = 0  # pictures that got new descriptors
    recognised: int = 0  # figures that got their flowchart, molecules or strokes
    reclassified: int = 0  # figures whose class changed in the last step
    problems: list[str] = field(default_factory=list)
