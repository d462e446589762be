"""Prints scipy_values.tsv: Algorithm 2 by SciPy, on the studies that correlation.rs builds."""

from itertools import permutations, product

from scipy.stats import pearsonr


def fti(source: int, target: int) -> float:
    noise = (31 * source + 17 * target + 7 * source * target) % 101 / 1000
    return noise + 0.004 * (source % 3 == 0 and target % 3 == 0)


def closure(domain: int) -> set[str]:
    multiples = {f"multiple{n}" for n in (2, 3, 5) if domain % n == 0}
    return multiples | {f"from{n}" for n in (0, 1, 4) if domain >= n}


def embedding(evidence: str, source: set[str], target: set[str]) -> float | None:
    rates = {
        "new": len(target - source) / len(target),
        "obs": len(source - target) / len(source),
        "inv": len(source & target) / len(source | target),
    }
    if evidence in rates:
        return rates[evidence]
    entailments = set(evidence.split("+"))
    return float(entailments <= target) if entailments <= source else None


def main() -> None:
    names = "new obs inv multiple2 multiple3 multiple5 from1 from4 multiple2+multiple3"
    for domains, gaps, evidence in product((11, 92), (False, True), names.split()):
        points = [
            (value, fti(source, target))
            for source, target in permutations(range(domains), 2)
            if not (gaps and (source + 2 * target) % 7 == 0)
            if (value := embedding(evidence, closure(source), closure(target))) is not None
        ]
        gamma, p = pearsonr(*zip(*points))
        print(domains, str(gaps).lower(), evidence, float(gamma), float(p), sep="\t")


if __name__ == "__main__":
    main()
