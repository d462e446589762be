"""Ontologies of shapes that are hard on a reasoner. Each gives its task and its axioms."""

from collections.abc import Callable

Shape = tuple[str, list[str]]


def deep_hierarchy() -> Shape:
    return "classify", [f"SubClassOf(:C{n} :C{n + 1})" for n in range(5000)]


def deep_ladder() -> Shape:
    """As deep, but with two parents for each class, so that it is no tree."""
    return "classify", [f"SubClassOf(:C{n} :C{n + step})" for n in range(5000) for step in (1, 2)]


def existential_chain() -> Shape:
    size = 50_000
    links = [f"SubClassOf(:C{n} ObjectSomeValuesFrom(:r :C{n + 1}))" for n in range(size)]
    return "classify", [
        *links,
        f"SubClassOf(:C{size} :Goal)",
        "SubClassOf(ObjectSomeValuesFrom(:r :Goal) :Goal)",
    ]


def transitive_chain() -> Shape:
    size = 20_000
    links = [f"SubClassOf(:C{n} ObjectSomeValuesFrom(:r :C{n + 1}))" for n in range(size)]
    return "classify", [
        *links,
        "TransitiveObjectProperty(:r)",
        f"SubClassOf(ObjectSomeValuesFrom(:r :C{size}) :Goal)",
    ]


def wide_disjointness() -> Shape:
    names = [f":C{n}" for n in range(20_000)]
    below = [f"SubClassOf(:D{n} {name})" for n, name in enumerate(names)]
    return "classify", [f"DisjointClasses({' '.join(names)})", *below, "SubClassOf(:D0 :C1)"]


def equality_clique() -> Shape:
    size = 5000
    same = [f"SameIndividual(:i{n} :i{n + 1})" for n in range(size)]
    links = [f"ObjectPropertyAssertion(:r :i{n} :j{n})" for n in range(size)]
    types = [f"ClassAssertion(:C{n % 10} :i{n})" for n in range(size)]
    return "realize", [
        *same,
        *links,
        *types,
        "ClassAssertion(:D :j0)",
        "SubClassOf(ObjectSomeValuesFrom(:r :D) :E)",
    ]


def key_clique() -> Shape:
    members = [f'ClassAssertion(:C :i{n}) DataPropertyAssertion(:p :i{n} "x")' for n in range(5000)]
    return "realize", [*members, "HasKey(:C () (:p))", "ClassAssertion(:D :i0)"]


def shared_conjunct() -> Shape:
    return "classify", [
        f"EquivalentClasses(:D{n} ObjectIntersectionOf(:Shared ObjectSomeValuesFrom(:r :F{n})))"
        f" SubClassOf(:F{n} :F{n // 2})"
        for n in range(1, 30_000)
    ]


SHAPES: list[Callable[[], Shape]] = [
    deep_hierarchy,
    deep_ladder,
    existential_chain,
    transitive_chain,
    wide_disjointness,
    equality_clique,
    key_clique,
    shared_conjunct,
]
