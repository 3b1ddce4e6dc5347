"""Splits a file of text into its documents, and parses an XML one without touching any DTD."""

import re
from collections.abc import Iterator
from html.entities import html5
from pathlib import Path

from lxml import etree

from kg_pir.errors import InputError
from kg_pir.readers.encoding import usual_forms
from kg_pir.readers.limits import DEEPEST_ELEMENT

type Element = etree._Element
# Bytes: how much of a weekly file goes to a worker at once.
BLOCK = 1 << 20
_START = r"<\?xml\s|^PATN[ \r]*$"
# What is never closed is matched to the end of the text, or each further opening would be followed there again.
_DOCTYPE = re.compile(
    r"<\?xml\s[^>]*>?|<!--.*?(?:-->|(\Z))|<!DOCTYPE[^\[>]*(?:\[.*?(?:\]\s*>|(\Z))|>|(\Z))", re.DOTALL | re.IGNORECASE
)
_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#\d+;|#x[\da-fA-F]+;|(?:amp|lt|gt|quot|apos);)(?:([\w.]+);)?", re.DOTALL
)
_SURROGATES = re.compile(r"(?:&#(?:x0{0,4}[dD][89a-fA-F][\da-fA-F]{2}|5[5-7]\d{3});)+")
_TOO_DEEP = "/*" * (DEEPEST_ELEMENT + 1)
_GREEK = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh".split()  # noqa: SIM905
_BLOCKS = frozenset({"p", "P", "li", "heading", "PARA", "H", "paragraph", "row", "dt", "claim", "Claim", "CLM", "tr"})
_BREAKS = frozenset({"br", "Br", "claim-text", "ClaimText", "CLMSTEP", "entry", "dd", "number", "td"})


def blocks(path: Path, largest: int) -> Iterator[bytes]:
    """The file in pieces that each hold whole documents, so that memory does not grow with its size."""
    start = re.compile(_START.encode(), re.MULTILINE)
    pending = bytearray()
    with path.open("rb") as file:
        while data := file.read(BLOCK):
            searched = max(1, len(pending) - 8)
            pending += data
            starts = [match.start() for match in start.finditer(pending, searched) if match.end() < len(pending)]
            if starts and len(data) == BLOCK:
                yield bytes(pending[: starts[-1]])
                del pending[: starts[-1]]
            if len(pending) > largest:
                raise InputError(
                    "a document is larger than the setting document_megabytes: it and those after it are unread"
                )
    yield bytes(pending)


def split(text: str) -> list[str]:
    """The XML or APS documents that stand end to end in a text."""
    text = re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f]", " ", text.replace("\r\n", "\n").replace("\r", "\n"))
    return [piece for piece in re.split(f"(?m)(?={_START})", text) if piece.strip("\ufeff \n\t")]


def _entity(match: re.Match[str]) -> str:
    name = match[1]
    if not name:
        return "&amp;" if match[0] == "&" else match[0]
    letters = html5.get(f"{name};")
    if name.endswith("gr") and name[:-2].lower() in _GREEK:  # ISO 8879's Greek, which HTML lacks
        letters = chr(ord("α") + _GREEK.index(name[:-2].lower()))
        letters = letters.upper() if name[0].isupper() else letters
    return "".join(f"&#{ord(letter)};" for letter in letters) if letters else f"&amp;{name};"


def _paired(match: re.Match[str]) -> str:
    """Java programs write a rare sign as two halves, which libxml2 would make into broken UTF-8."""
    halves = "".join(chr(int(f"0{code}" if code[0] == "x" else code, 0)) for code in match[0][2:-1].split(";&#"))
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def parse(text: str) -> Element:
    """The document's root, with namespaces dropped. Mismatched tags are mended; a cut-off document is refused."""
    text = _DOCTYPE.sub(lambda match: match[0] if match.lastindex else "", text)
    text = _SURROGATES.sub(_paired, _AMPERSAND.sub(_entity, text)).lstrip("\ufeff \r\n\t")
    # Without huge_tree, a text of over 10 MB would end the document there, and the rest be lost.
    parser = etree.XMLParser(
        huge_tree=True,
        recover=True,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(text, parser)
    except etree.XMLSyntaxError, ValueError:
        root = None
    if root is None:
        raise InputError("it is not XML")
    if root.xpath(_TOO_DEEP):
        raise InputError(f"its elements are nested more than the limit of {DEEPEST_ELEMENT} deep")
    if root.nsmap:
        for element in root.iter(etree.Element):
            element.tag = element.tag.rpartition("}")[2].rpartition(":")[2] or "unnamed"
    if len(parser.error_log) and not re.search(rf"</([\w.-]+:)?{re.escape(root.tag)}\s*>", text[-4096:]):
        raise InputError(f"its <{root.tag}> is cut off before the end: fetch the file again")
    return root


def tidy(text: str) -> str:
    return " ".join(text.split())


def text_of(node: Element | str) -> str:
    return tidy(node if isinstance(node, str) else "".join(node.itertext()))


def paragraphs(element: Element) -> list[str]:
    """The element's text, a string for each paragraph, list item and heading."""
    pieces = []
    for event, node in etree.iterwalk(element, events=("start", "end")):
        if node.tag in _BLOCKS:
            pieces.append("\0")
        elif node.tag in _BREAKS:
            pieces.append(" ")
        if event == "end":
            pieces.append(node.tail or "" if node is not element else "")
            continue
        if node.tag in ("figref", "FigureReference"):
            # The JPO keeps the label in an attribute, and the caption as the element's text.
            label = next((value for key, value in node.items() if key.endswith(("num", "FigureNumber"))), None)
            pieces.append(f"\0【図{label}】" if label and not re.match(r"\s*[Ff]ig", node.text or "") else "")
        pieces.append(node.text or "")
    return [text for piece in usual_forms("".join(pieces)).split("\0") if (text := tidy(piece))]
