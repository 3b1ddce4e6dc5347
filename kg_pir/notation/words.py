"""Words as searches compare them: split, folded and stemmed by language."""

import re
from functools import cache

import tantivy

STEMMERS = {"en": "english", "de": "german", "fr": "french"}
# Text in other languages goes here, unstemmed. So does all text a second time, for truncation to work on.
OTHER, WHOLE = "other", "whole"
# Chinese, Japanese and Korean are indexed sign by sign, and a word is searched as a phrase.
_TOKEN = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー]|[\p{L}\p{N}&&[^\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー]]+"
# Words that any patent may have, beyond each language's usual stop words.
_PATENTESE = {
    "en": """about according adapted all also another any apparatus arranged been being between both can claim claims
        comprise comprised comprises comprising configured described disclosed each embodiment embodiments first from
        further has have having include included includes including invention least may means method methods more one
        other plurality preferably present provide provided provides providing relates respective said second so than
        thereby therein thereof thereto through thus two use used uses using via when where whereby wherein which
        while within""",
    "de": """anspruch ansprüche aufweisend aufweist betrifft dadurch erfindung erste ersten gekennzeichnet gemäß
        insbesondere mindestens umfassend umfasst verfahren vorrichtung vorzugsweise wenigstens wobei zumindest zweite
        zweiten""",
    "fr": """caractérisé caractérisée comportant comporte comprenant comprend concerne dispositif invention ladite ledit
        lequel lesdites lesdits moins notamment pluralité premier première procédé revendication revendications
        selon""",
}
_SES = re.compile(r"[sS][eE][sS]\b")
_PLURAL_OF_S = re.compile(r"(?i)(?:lens|\bgas|\bbus|bias|canvas|alias|iris|atlas)(s?es)$")


@cache
def analyser(form: str, stop_words: bool = True) -> tantivy.TextAnalyzer:
    tokenizer = tantivy.Tokenizer.simple() if form in STEMMERS else tantivy.Tokenizer.regex(_TOKEN)
    builder = (
        tantivy.TextAnalyzerBuilder(tokenizer).filter(tantivy.Filter.remove_long(80)).filter(tantivy.Filter.lowercase())
    )
    if form in STEMMERS:
        if not stop_words:
            builder = builder.filter(tantivy.Filter.stopword(STEMMERS[form]))
            builder = builder.filter(tantivy.Filter.custom_stopword(_PATENTESE[form].split()))
        builder = builder.filter(tantivy.Filter.stemmer(STEMMERS[form]))
    return builder.filter(tantivy.Filter.ascii_fold()).build()


def prepared(text: str, form: str) -> str:
    """The English stemmer takes the s of "lens" for a plural, and so would never match it with "lenses"."""

    def singular(ending: re.Match[str]) -> str:
        plural = _PLURAL_OF_S.search(text, max(0, ending.end() - len("canvasses")), ending.end())
        return ending[0][: -len(plural[1])] if plural else ending[0]

    return _SES.sub(singular, text) if form == "en" else text


def form_of(language: str | None) -> str:
    """Text with no language tag is taken for English."""
    language = (language or "en").partition("-")[0]
    return language if language in STEMMERS else OTHER


def stems(text: str, form: str) -> list[str]:
    return analyser(form).analyze(prepared(text, form))


def content_stems(text: str, form: str) -> list[str]:
    """Less stop words and numbers, most of which are reference numerals."""
    return [stem for stem in analyser(form, False).analyze(prepared(text, form)) if stem[0] > "9"]


def spellings(text: str, form: str) -> dict[str, list[str]]:
    """The words of a text, by their stems."""
    found: dict[str, list[str]] = {}
    for word in dict.fromkeys(re.findall(r"[^\W_]+", text)):
        for stem in content_stems(word, form):
            found.setdefault(stem, []).append(word)
    return found
