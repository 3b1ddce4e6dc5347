"""A map of a topic's candidates: principal components, Ward's clusters, and each one's correlation with the topic."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pyoxigraph import NamedNode
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.decomposition import PCA

from kg_pir.graph.access import values_of
from kg_pir.graph.meanings import texts_of
from kg_pir.graph.vocabulary import PIR
from kg_pir.indexes.view import View
from kg_pir.model import Topic
from kg_pir.notation.words import form_of, spellings
from kg_pir.priorart import terms
from kg_pir.priorart.evidence import first_picture
from kg_pir.priorart.ranking import summary_terms

LETTERS = {"both": "TA", "titles": "T", "abstracts": "A"}
# The components in which documents are clustered.
COMPONENTS = 20
# A cut is proposed between these numbers of clusters. The gap above two is nearly always the widest, and says little.
FEWEST_CLUSTERS, MOST_CLUSTERS = 3, 12
NAMING_TERMS = 3


def _versions(view: View, documents: Sequence[NamedNode]) -> list[list[NamedNode]]:
    """The publications of one application, or with one number, are versions of one patent."""
    groups: dict[str, list[NamedNode]] = {}
    for document in documents:
        names = [node.value for node in values_of(view.graph, document, PIR.application)]
        names += [
            re.sub(r"(?<=\d)[A-Z]\d?$", "", number.value) for number in values_of(view.graph, document, PIR.number)
        ]
        group = next((groups[name] for name in names if name in groups), [])
        group.append(document)
        groups |= dict.fromkeys(names or [document.value], group)
    return list({id(group): group for group in groups.values()}.values())


def _mean_terms(view: View, versions: list[NamedNode], letters: str) -> dict[str, float]:
    total = defaultdict[str, float](float)
    for version in versions:
        for term, count in summary_terms(view, version).items():
            if term[0] in letters:
                total[term] += count / len(versions)
    return total


def _components(matrix: sparse.csr_array) -> tuple[np.ndarray, list[float]]:
    """At least two columns, and the share of the variance in the first two."""
    count = min(COMPONENTS, min(matrix.shape) - 1)
    if count < 1 or np.allclose(matrix.multiply(matrix).mean(axis=0), matrix.mean(axis=0) ** 2):
        return np.zeros((matrix.shape[0], 2)), [0.0, 0.0]
    pca = PCA(count, svd_solver="arpack", random_state=0, tol=1e-3)
    return np.pad(pca.fit_transform(matrix), ((0, 0), (0, 1))), [*pca.explained_variance_ratio_.round(4).tolist(), 0.0][
        :2
    ]


def _correlations(matrix: sparse.csr_array) -> np.ndarray:
    """Pearson's, of each row with the first."""
    sums, width = matrix.sum(axis=1), matrix.shape[1]
    spreads = np.sqrt((matrix.multiply(matrix).sum(axis=1) - sums**2 / width).clip(1e-12))
    return ((matrix @ matrix[[0]].toarray()[0] - sums * sums[0] / width) / (spreads * spreads[0])).clip(-1, 1)


def _name(
    view: View, matrix: sparse.csr_array, columns: list[str], members: np.ndarray, patents: list[list[NamedNode]]
) -> str:
    """By the terms that set the cluster apart, as one of its documents spells them. The first row is the topic's."""
    weights, words = matrix[members].mean(axis=0) - 0.8 * matrix.mean(axis=0), dict[str, str]()
    for column in np.argsort(-weights)[: 3 * NAMING_TERMS] if columns else ():
        form, _, stem = columns[column][2:].partition("_")
        holders = [row for row in matrix[:, [column]].nonzero()[0] if row]
        if holders and stem not in words and len(words) < NAMING_TERMS:
            texts = [
                text
                for own in texts_of(view.graph, patents[holders[0] - 1][0]).values()
                for text in own
                if form_of(text.language) == form
            ]
            words[stem] = next(
                (own[0] for text in texts if (own := spellings(text.value[:3000], form).get(stem))), stem
            ).lower()
    return ", ".join(words.values())


def mapped(
    view: View, topic: Topic, documents: Sequence[NamedNode], fields: str, clusters: int | None
) -> dict[str, Any]:
    patents, idf = _versions(view, documents), terms.rarity(view)
    # A topic with no abstract has its claims for one.
    own = Counter({"A" + term[1:]: count for term, count in topic.terms.items() if term[0] == "C"})
    own = Counter(topic.terms) if any(term[0] == "A" for term in topic.terms) else own + Counter(topic.terms)
    rows: list[Mapping[str, float]] = [
        {term: count for term, count in own.items() if term[0] in LETTERS[fields]},
        *(_mean_terms(view, versions, LETTERS[fields]) for versions in patents),
    ]
    matrix, columns = terms.weighted(rows, lambda term: idf(term[2:]))
    places, explained = _components(matrix)
    tree = hierarchy.ward(places) if patents else np.zeros((0, 4))
    heights = tree[::-1, 2][: MOST_CLUSTERS + 1]
    gaps = -np.diff(heights)[FEWEST_CLUSTERS - 2 : MOST_CLUSTERS - 1]
    proposed = FEWEST_CLUSTERS + int(gaps.argmax()) if len(gaps) else 1
    labels = hierarchy.fcluster(tree, clusters or proposed, "maxclust") if patents else np.ones(1, int)
    order = sorted(set(labels.tolist()), key=lambda label: (label != labels[0], -(labels == label).sum()))
    correlations = _correlations(matrix)
    points = [
        {"x": round(x, 4), "y": round(y, 4), "cluster": order.index(label), "correlation": round(correlation, 4)}
        for (x, y), label, correlation in zip(
            places[:, :2].tolist(), labels.tolist(), correlations.tolist(), strict=True
        )
    ]
    return {
        "topic": points[0],
        "points": [
            point | {"documents": [version.value for version in versions], "image": first_picture(view, versions[0])}
            for point, versions in zip(points[1:], patents, strict=True)
        ],
        "clusters": [
            {
                "name": _name(view, matrix, columns, np.flatnonzero(labels == label), patents),
                "patents": int((labels[1:] == label).sum()),
            }
            for label in order
        ],
        "proposed": proposed,
        "heights": heights.round(4).tolist(),
        "explained": explained,
    }
