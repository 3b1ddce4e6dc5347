import pyoxigraph as ox
import pytest

from kg_pir.captions.cues import CueReader
from kg_pir.captions.dependencies import from_stanza
from kg_pir.captions.description import describe_drawings
from kg_pir.captions.part_names import find_part_names
from kg_pir.captions.references import find_references
from kg_pir.graph import ontology
from kg_pir.model import Dependency, Document, Source, Text


def cues(extension=""):
    graph = ox.Store()
    graph.extend(ontology.shipped())
    graph.update(f"PREFIX pir: <https://w3id.org/kg-pir/ontology#> INSERT DATA {{ {extension} }}")
    return ontology.Hierarchy(graph).cues


READER = CueReader(cues())


def captions(*paragraphs, parser=None):
    return describe_drawings(Document(Source.OFFICE, titles=(Text("Kettle"),), description=paragraphs), parser).captions


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("FIGS. 3A-3C", "3A 3B 3C"),
        ("Figs. 1, 2 and 4", "1 2 4"),
        ("Figures 5(a) to 5(c)", "5A 5B 5C"),
        ("FIG. 1 through FIG. 3", "1 2 3"),
        ("Figuren 2a bis 2b", "2A 2B"),
        ("Abb. 7", "7"),
        ("Figs. II to IV", "II III IV"),
        ("In FIG. 2, 14 denotes a lever", "2"),
        ("図1～図3", "1 2 3"),
        ("a configuration 3", ""),
        ("The sole FIGURE is a front view", "1"),
        ("1.2 : Front", "1.2"),
        ("Figure IV is a view", "IV"),
    ],
)
def test_references(text, labels):
    assert [label for reference in find_references(text) for label in reference.labels] == labels.split()


@pytest.mark.parametrize(
    ("text", "viewpoint", "depicts", "category"),
    [
        (
            "FIG. 1 is a top, front perspective view of a lid, showing my new design;",
            "top, front perspective view",
            "lid",
            "PerspectiveView",
        ),
        (
            "FIG. 1 is a sectional side view of an embodiment of the valve of FIG. 2.",
            "sectional side view",
            "valve",
            "SectionalView",
        ),
        ("FIG. 1 is an exploded perspective view thereof.", "exploded perspective view", None, "ExplodedView"),
        ("Figure 1 shows a block diagram of a receiver according to the invention.", None, "receiver", "BlockDiagram"),
        ("FIG. 1 is a flow-chart illustrating a method.", None, "method", "Flowchart"),
        ("FIG. 1 is a plan view of a printed circuit.", "plan view", "printed circuit", "PlanView"),
        ("Fig. 1 zeigt eine Seitenansicht eines Ventils gemäß der Erfindung.", "Seitenansicht", "Ventils", "SideView"),
        ("La figure 1 est une vue en coupe d'une vanne selon l'invention.", "vue en coupe", "vanne", "SectionalView"),
        ("【図1】弁の断面図である。", None, None, "SectionalView"),
        ("图1是本发明的流程图;", None, None, "Flowchart"),
        ("도 1은 밸브의 사시도이다.", None, None, "PerspectiveView"),
    ],
)
def test_parses(text, viewpoint, depicts, category):
    caption = captions(text)["1"]
    assert (caption.viewpoints, caption.depicts) == ((viewpoint,) * bool(viewpoint), (depicts,) * bool(depicts))
    assert READER.suggestion(caption.text, "1").category.endswith("#" + category)


def test_respectively_gives_each_figure_its_own_view():
    found = captions("Figs. 1 and 2 are top and side views, respectively, of a pump.")
    assert [
        (c.viewpoints, READER.suggestion(c.text, c.label).category[-8:].strip("#"), c.depicts) for c in found.values()
    ] == [
        (("top view",), "TopView", ("pump",)),
        (("side view",), "SideView", ("pump",)),
    ]


def test_subjects_links_and_prior_art():
    found = captions(
        (
            "FIG. 1 is a front view of the design; FIG. 2 is a view of a conventional lid; FIG. 3 is a rear "
            "view thereof; and"
        ),
        "FIG. 4 is an enlarged view of FIG. 1.",
        "As shown in FIG. 5, the lid closes.",
    )
    assert [(c.subject, c.refers_to, c.prior_art) for c in found.values()] == [
        ("Kettle", (), False),
        ("conventional lid", (), True),
        ("conventional lid", (), False),
        ("Kettle", ("1",), False),
    ]


def test_the_ontology_drives_the_classifier():
    reader = CueReader(cues('<urn:x:Bode> pir:cue "Bode plot"@en'))
    assert reader.suggestion("FIG. 1 shows Bode plots of the filter.", "1") == ("urn:x:Bode", "Bode plots", 0.95)


def test_part_names():
    text = [
        "A hollow piston 12 moves 14 mm. The piston 12 drives the levers 14 and 16a, as in claim 18.",
        "20: oil pump, 22: seal",
    ]
    assert find_part_names(text, ["12", "14", "16a", "18", "20"]) == {
        "12": "piston",
        "14": "levers",
        "16a": "levers",
        "20": "oil pump",
    }


CLAMP = "FIG. 1 is a view of a clamp gripping a pipe"
WORDS = [("a", "DET", 2, "det"), ("view", "NOUN", 0, "root"), ("of", "ADP", 5, "case"), ("a", "DET", 5, "det")]
WORDS += [
    ("clamp", "NOUN", 2, "nmod"),
    ("gripping", "VERB", 5, "acl"),
    ("a", "DET", 8, "det"),
    ("pipe", "NOUN", 6, "obj"),
]


def test_a_dependency_parse_delimits_the_object():
    parse = tuple(Dependency(*word) for word in WORDS)
    caption = captions(CLAMP, parser=lambda words, language: parse)["1"]
    assert (caption.depicts, caption.dependencies) == (("clamp",), parse)
    assert captions(CLAMP)["1"].depicts == ("clamp gripping a pipe",)


def test_stanza_documents_convert():
    conll = pytest.importorskip("stanza.utils.conll", reason="the stanza extra is not installed")
    rows = (
        f"{n}\t{word}\t{word}\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"
        for n, (word, tag, head, relation) in enumerate(WORDS, 1)
    )
    assert from_stanza(conll.CoNLL.conll2doc(input_str="".join(rows) + "\n")) == tuple(
        Dependency(*word) for word in WORDS
    )
