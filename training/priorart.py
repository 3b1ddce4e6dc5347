"""Fits the weights of the prior-art ranking on a store, and reports how well they do on topics that they have not seen.

    uv run python -m training.priorart STORE [--qrels FILE] [--out DIR]

With no relevance file, the store's own citations are used.
"""

import argparse
from pathlib import Path

import numpy as np
from pyoxigraph import NamedNode
from scipy.optimize import minimize
from scipy.special import log_softmax

from kg_pir import Store, weights
from kg_pir.evaluation import measures
from kg_pir.evaluation.topics import test_of
from kg_pir.priorart.ranking import SIGNALS, Cut, weigh
from kg_pir.priorart.topics import topic_of
from kg_pir.query.execution import newest
from kg_pir.query.images import QueryImages
from training.fitting import fold_of, save

FOLDS, PENALTY = 5, 2e-4
Case = tuple[
    np.ndarray, np.ndarray, int
]  # the shortlist's signals, which of it is relevant, and how many documents are


def fitted(cases: list[Case]) -> np.ndarray:
    """The weights under which a softmax over each shortlist makes its relevant documents likeliest."""

    def loss(own: np.ndarray) -> float:
        likelihood = sum(
            log_softmax(signals @ own)[relevant].mean() for signals, relevant, _ in cases if relevant.any()
        )
        return PENALTY * own @ own - likelihood / len(cases)

    return minimize(loss, np.zeros(len(SIGNALS))).x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("--qrels", type=Path, metavar="FILE")
    parser.add_argument("--out", type=Path, default=weights.FOLDER, metavar="DIR", help="default: the package's own")
    options = parser.parse_args()
    with Store(options.store) as store:
        topics, view, cases = test_of(store, options.qrels).topics, newest(store.path), []
    for topic in topics:
        weighing = weigh(view, topic_of(view.graph, QueryImages(Path(), 0), NamedNode(topic.item.key)), Cut())
        names = np.array([view.catalogue.subject(position)[1:-1] for position in weighing.shortlist], str)
        kept = ~np.isin(names, list(topic.ignored))
        cases.append((weighing.signals[kept], np.isin(names[kept], list(topic.relevant)), len(topic.relevant)))
    folds, rankings = [fold_of(topic.item.key, FOLDS) for topic in topics], []
    for fold in set(folds):
        own = fitted([case for case, other in zip(cases, folds, strict=True) if other != fold])
        for signals, relevant, count in (case for case, other in zip(cases, folds, strict=True) if other == fold):
            rankings.append(measures.Ranked("", [], np.zeros(0), relevant[np.argsort(-signals @ own)][:100], count))
    precision, recall = np.mean(
        [(measures.average_precision(one), measures.recall(one, 100)) for one in rankings], axis=0
    )
    print(f"{len(cases)} topics, cross-validated in {FOLDS} folds: MAP {precision:.3f}, recall at 100 {recall:.3f}")
    print(dict(zip(SIGNALS, (own := fitted(cases)).round(2).tolist(), strict=True)))
    print("wrote", save(options.out, "priorart", {"weights": own.round(2)}))


if __name__ == "__main__":
    main()
