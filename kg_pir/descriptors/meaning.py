"""The sentence embedding of a document's title and abstract, by all-MiniLM-L6-v2."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from kg_pir.descriptors.choice import kept_names
from kg_pir.descriptors.layouts import packed
from kg_pir.descriptors.versions import MEANING
from kg_pir.errors import ModelError
from kg_pir.model import Text
from kg_pir.runtime.inference import session
from kg_pir.runtime.pretrained import ModelFile, fetched, patience, verified
from kg_pir.settings import Settings

REPOSITORY, TOKENS = str(MEANING.parameters["model"]), int(MEANING.parameters["tokens"])
GRAPH = ModelFile(
    REPOSITORY, "onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
)
TOKENIZER = ModelFile(REPOSITORY, "tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0")


class Encoder:
    def __init__(self, models: str) -> None:
        from tokenizers import Tokenizer, Truncation

        graph, tokenizer = (verified(file, fetched(file, models)) for file in (GRAPH, TOKENIZER))
        self._session = session(graph)
        splitting = Tokenizer.from_file(tokenizer)
        splitting.padding, splitting.truncation = None, Truncation(TOKENS)
        self._tokenizer = splitting.compile()

    def meaning(self, texts: Mapping[str, Sequence[Text]]) -> bytes | None:
        """Of the title and the abstract or, failing that, the claims or the description. The model knows English
        best."""
        body = next(filter(None, (texts.get(name) for name in ("abstract", "claims", "description"))), ())
        chosen = (
            min(own, key=lambda text: (text.language != "en", text.value)) for own in (texts.get("title"), body) if own
        )
        if not (words := ". ".join(text.value[: 10 * TOKENS] for text in chosen)):
            return None
        ids = np.array([self._tokenizer.encode(words).ids])
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return packed(self._session.run(None, given)[0][0].mean(axis=0)).tobytes()


_loaded = cache(Encoder)
# For each folder of models, when it last failed.
_failures: dict[str, float] = {}


def encoder(settings: Settings) -> Encoder | None:
    """None if the settings do not ask for it, or if the model cannot be had, which is said once."""
    models = settings.models
    if MEANING.name not in kept_names(settings) or time.monotonic() < _failures.get(models, -math.inf) + patience(
        models
    ):
        return None
    try:
        return _loaded(models)
    except ModelError as error:
        if models not in _failures:
            logging.getLogger("kg_pir").warning(
                f"going on without the sentence embedding, since {error}. `kg-pir reindex` then adds it to a "
                f"store's documents."
            )
        _failures[models] = time.monotonic()
        return None
