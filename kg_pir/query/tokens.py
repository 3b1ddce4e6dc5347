"""SPARQL's tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Characters. With no bound, each word of a-a-a-... would be followed to the end in search of a colon.
LONGEST_PREFIX = 200
_NAME_CHARACTER = r"(?:[\w\-\u00b7\u0300-\u036f\u203f\u2040]|[^\x00-\xbf])"
_LOCAL_CHARACTER = rf"(?:{_NAME_CHARACTER}|:|%[\dA-Fa-f]{{2}}|\\[_~.\-!$&'()*+,;=/?#@%])"
_TOKEN = re.compile(
    r"(?:\s+|#[^\r\n]*)*+(?:"
    r"(?P<variable>[?$][\w\u00b7]+)"
    r"|(?P<iri><(?:[^<>\"{}|^`\\\x00-\x20]|\\[uU])*+>)"
    r'|(?P<string>"""(?:"{0,2}(?:[^"\\]++|\\.))*+"""|'
    r"'''(?:'{0,2}(?:[^'\\]++|\\.))*+'''|"
    r'(?!""")"(?:[^"\\\r\n]++|\\.)*+"|'
    r"(?!''')'(?:[^'\\\r\n]++|\\.)*+')"
    # Taken to its end, or each further quote would be followed there again.
    r'|(?P<unclosed>(?:"""|\'\'\').*|["\'][^\r\n]*)'
    rf"|(?P<blank>_:{_NAME_CHARACTER}(?:\.*{_NAME_CHARACTER})*+)"
    rf"|(?P<name>(?:[^\W\d_](?:\.{{0,8}}{_NAME_CHARACTER}){{0,{LONGEST_PREFIX}}}+)?:(?:{_LOCAL_CHARACTER}(?:\.*{_LOCAL_CHARACTER})*+)?)"
    r"|(?P<number>[+-]?(?:\d++\.?\d*+[eE][+-]?\d+|\d*+\.\d+(?:[eE][+-]?\d+)?|\d+))"
    r"|(?P<word>[A-Za-z]\w*)"
    r"|(?P<language>@[A-Za-z]+(?:-{1,2}[A-Za-z\d]+)*)"
    r"|(?P<sign>\^\^|&&|\|\||[<>!]=|\S)"
    r"|(?P<end>\Z))",
    re.DOTALL,
)


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def keyword(self) -> str:
        """A word in capitals, or a sign. Nothing else can equal one."""
        return self.text.upper() if self.kind == "word" else self.text


def tokens_of(text: str) -> Iterator[Token]:
    """The tokens of any text, the last of kind "end"."""
    return (Token(kind := match.lastgroup or "", match[kind], match.start(kind)) for match in _TOKEN.finditer(text))


def tokenise(text: str) -> list[Token]:
    return list(tokens_of(text))


def place(text: str, offset: int) -> str:
    return f"line {text.count(chr(10), 0, offset) + 1}, column {offset - text.rfind(chr(10), 0, offset)}"
