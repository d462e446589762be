"""Times every command on a usual input, and on one ten times as large.

    python benches/commands.py [SURNIA] [--only PATTERN]

The inputs are made up here, from a seed. The table has each run's CPU time and peak memory, and how
many times they grow. The last column makes the same calls to the library from another program,
examples/embedded.rs, which lacks the command's allocator. Build both with `cargo build --release
--bins --examples`.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent

COMMANDS = [
    "classify parts.ofn --all --format tsv",
    "realize parts.ofn things.ttl --all --format tsv",
    "realize parts.ofn things.ttl --properties",
    "check parts.ofn things.ttl",
    "entails parts.ofn --axioms asked.ofn",
    "why parts.ofn --axiom SubClassOf(:C999\t:C0)",
    "why parts.ofn",
    "watch parts.ofn --changes changes.txt --json",
    "init draft --data shop",
    "map --data shop --mapping shop.ttl",
    "query draft/classifier.toml --sparql orders.rq",
    "check draft/classifier.toml",
    "explain classifier draft/classifier.toml --html page.html",
    "check cafes/transfer.toml",
    "explain transfer cafes/transfer.toml --no-state --html page.html",
    "watch cafes/transfer.toml --no-state --changes cafes/changes.txt",
    "explain transfer --entailments facts.tsv --scores scores.csv --html page.html",
    "explain transfer --entailments facts.tsv --scores scores.csv --target d0",
    "rules run reach.dl -D out",
    "rules check long.dl",
    "rules plan long.dl",
    "rules profile parts.ofn",
    "rules diff parts.ofn --without-rule transitivity",
    "rules diff cafes/transfer.toml --no-state --without-rule transitivity",
    "rules why reach.dl --fact reach(0)",
    "watch reach.dl -F . --changes edges.txt",
    "watch draft/classifier.toml --no-state --changes rows.txt",
    "watch draft/classifier.toml --no-state --changes rows.txt --sparql orders.rq",
    "bench parts.ofn --updates 10",
]


def write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")


def ontology(folder: Path, scale: int, rng: random.Random) -> None:
    """5,000 classes with parts and definitions, 5,000 individuals, 200 questions and 50 commits."""
    classes = 5_000 * scale
    parents = [0] + [rng.randrange(max(1, n // 4)) for n in range(1, classes)]
    axioms = [f"SubClassOf(:C{n} :C{parents[n]})" for n in range(1, classes)]
    for n in range(100, classes, 5):
        whole = f"ObjectSomeValuesFrom(:partOf :C{rng.randrange(n)})"
        axioms.append(f"SubClassOf(:C{n} {whole})")
        if n % 20 == 0:
            axioms.append(f"EquivalentClasses(:D{n} ObjectIntersectionOf(:C{parents[n]} {whole}))")
    prefix = "Prefix(:=<urn:parts:>)"
    write(folder / "parts.ofn", [prefix, "TransitiveObjectProperty(:partOf)", *axioms])
    things = (f":i{n} a :C{rng.randrange(classes)} ; :partOf :i{n // 8} ." for n in range(1, classes))
    write(folder / "things.ttl", ["@prefix : <urn:parts:> .", *things])
    asked = (f"SubClassOf(:C{n} :C{parents[parents[n]]})" for n in rng.sample(range(classes), 200 * scale))
    write(folder / "asked.ofn", [prefix, *asked])
    leaves = axioms[classes - 1 - 25 * scale : classes - 1]
    write(folder / "changes.txt", (f"- {axiom}\ncommit\n+ {axiom}\ncommit" for axiom in leaves))


def shop(folder: Path, scale: int, rng: random.Random) -> None:
    """2,000 customers with 10,000 orders of 200 products, labels, and 5 commits of a row."""
    customers, products = 2_000 * scale, 200 * scale
    ages = [rng.randrange(18, 90) for _ in range(customers)]
    kinds = [rng.choice(["book", "toy", "tool", "food", "shoe"]) for _ in range(products)]
    orders = [(rng.randrange(customers), rng.randrange(products)) for _ in range(5 * customers)]
    buys_toys = {customer for customer, product in orders if kinds[product] == "toy"}
    rows = (f"c{n},{age},{rng.choice('NESW')}" for n, age in enumerate(ages))
    write(folder / "shop/customers.csv", ["customer_id,age,region", *rows])
    write(folder / "shop/products.csv", ["product_id,kind", *(f"p{n},{k}" for n, k in enumerate(kinds))])
    rows = (f"o{n},c{c},p{p},{rng.uniform(1, 99):.2f}" for n, (c, p) in enumerate(orders))
    write(folder / "shop/orders.csv", ["order_id,customer_id,product_id,price", *rows])
    labels = ((n in buys_toys and age >= 50) != (rng.random() < 0.05) for n, age in enumerate(ages))
    write(folder / "draft/labels.csv", ["id,label", *(f"c{n},{yes}" for n, yes in enumerate(labels))])
    write(folder / "rows.txt", (f"+ orders(new{n}, c{n}, p{n}, 9.5)\ncommit" for n in range(5)))
    query = 'SELECT ?c { ?o :ordersCustomer ?c ; :ordersProduct [ :productsKind "toy" ] }'
    write(folder / "orders.rq", [query])
    r2rml = """@prefix rr: <http://www.w3.org/ns/r2rml#> .
        <urn:orders> rr:logicalTable [ rr:tableName "orders" ] ; rr:subjectMap [ rr:template "urn:{order_id}" ] ;
            rr:predicateObjectMap [ rr:predicate <urn:price> ; rr:objectMap [ rr:column "price" ] ] ."""
    write(folder / "shop.ttl", [r2rml])


def scores(folder: Path, scale: int, rng: random.Random) -> None:
    """About 600 transfers between 25 domains, with 60 facts. `scale` multiplies the transfers."""
    domains = range(round(25 * scale**0.5))
    write(folder / "facts.tsv", (f"d{d}\tfact {f}" for d in domains for f in range(60) if rng.random() < 0.2))
    rows = (f"d{s},d{t},{rng.gauss(0, 0.02):.5f}" for s in domains for t in domains if s != t)
    write(folder / "scores.csv", ["source,target,fti", *rows])


def rules(folder: Path, scale: int, rng: random.Random) -> None:
    """Reachability over 100,000 edges, 50 commits of an edge, and a program of 200 rules."""
    nodes = 50_000 * scale
    # Some edges lead back to the start, so that a proof of it has the whole graph to choose from.
    ends = (0 if n % 1000 == 999 else rng.randrange(nodes) for n in range(2 * nodes))
    write(folder / "edge.facts", (f"{n // 2}\t{end}" for n, end in enumerate(ends)))
    write(folder / "edges.txt", (f"+ edge({n}, {rng.randrange(nodes)})\ncommit" for n in range(50)))
    edge = ".decl edge(x: number, y: number) .input edge"
    reach = ".decl reach(x: number) .output reach reach(0). reach(y) :- reach(x), edge(x, y)."
    write(folder / "reach.dl", [edge, reach])
    steps = (f".decl r{n + 1}(x: number) r{n + 1}(y) :- r{n}(x), edge(x, y)." for n in range(200 * scale))
    write(folder / "long.dl", [edge, f".decl r0(x: number) r0(0). .output r{200 * scale}", *steps])


def measure(surnia: Path, command: str, folder: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    arguments = [str(surnia), "--quiet", *command.split(" ")]
    child = subprocess.Popen(arguments, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"`{command}` failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def make(surnia: Path, folder: Path, scale: int) -> None:
    subprocess.run([surnia, "init", folder], check=True, stdout=subprocess.DEVNULL)
    script = REPOSITORY / "datasets/cafes/make_up.py"
    subprocess.run([sys.executable, script, folder / "cafes", str(240 * scale)], check=True)
    # In a process of its own, since a child's peak memory starts at its parent's.
    if os.fork() == 0:
        for part in (ontology, shop, scores, rules):
            part(folder, scale, random.Random(scale))
        os._exit(0)
    os.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("surnia", nargs="?", type=Path, default=REPOSITORY / "target/release/surnia")
    parser.add_argument("--only", default="", help="time only the commands that match this pattern")
    options = parser.parse_args()
    surnia = options.surnia.resolve()
    embedded = surnia.parent / "examples/embedded"
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch) / name for name in ("usual", "large")]
        for folder, scale in zip(folders, (1, 10)):
            make(surnia, folder, scale)
        print("| Command | Usual | Ten times | Time grows | Memory grows | Library |\n" + "|---" * 6 + "|")
        for command in COMMANDS:
            if re.search(options.only, command) or command.startswith("init"):
                (time, memory), (time10, memory10) = (measure(surnia, command, f) for f in folders)
                runs = f"{time:.2f} s, {memory:.0f} MB | {time10:.2f} s, {memory10:.0f} MB"
                shown = command.expandtabs(1)
                growth = f"{time10 / time:.1f} | {memory10 / memory:.1f}"
                # `init` overwrites nothing, so it needs another folder.
                again = command.replace("init draft", "init again")
                library = ", ".join(f"{measure(embedded, again, f)[0]:.2f} s" for f in folders)
                print(f"| `{shown}` | {runs} | {growth} | {library} |", flush=True)


if __name__ == "__main__":
    main()
