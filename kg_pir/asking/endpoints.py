"""Queries another SPARQL endpoint."""

import urllib.error
import warnings
from http.client import HTTPException

from SPARQLWrapper import POST, SPARQLWrapper
from SPARQLWrapper.SPARQLExceptions import SPARQLWrapperException

from kg_pir.errors import KgPirError, UsageError
from kg_pir.query.request import Answer


def ask_endpoint(url: str, sparql: str, accepted: list[str], token: str | None = None, explain: bool = False) -> Answer:
    if not url.startswith(("http://", "https://")):
        raise UsageError(f"the endpoint {url!r} must start with http:// or https://")
    client = SPARQLWrapper(url)
    client.setQuery(sparql)
    client.setMethod(POST)
    client.setOnlyConneg(True)
    client.addCustomHttpHeader("Accept", ", ".join(accepted))
    if token:
        client.addCustomHttpHeader("Authorization", f"Bearer {token}")
    if explain:
        client.addParameter("explain", "true")
    try:
        with warnings.catch_warnings(action="ignore"), client.query().response as reply:
            return Answer.of(reply)
    except (SPARQLWrapperException, OSError, HTTPException) as error:
        refusal = error if isinstance(error, urllib.error.HTTPError) else error.__context__
        if not isinstance(refusal, urllib.error.HTTPError):
            raise KgPirError(f"{url} cannot be reached: {error}") from None
        # SPARQLWrapper has read the body of some errors, and quotes it as bytes.
        body = refusal.read().decode(errors="replace") or str(error).partition("Response:\nb")[2].strip(
            "'\""
        ).removesuffix("\\n")
        raise KgPirError(f"{url} answered {refusal.code}: {body.strip()[:2000]}") from None
