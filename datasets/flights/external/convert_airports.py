"""Writes airports.nt.gz: the table airportsdata-us.csv, in DBpedia's vocabulary.

The result is not DBpedia, and its entities have IRIs of their own. It borrows the
vocabulary so that one alignment serves both. Run it with no arguments.
"""

import csv
import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

HERE = Path(__file__).parent
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
METRES_PER_FOOT = 0.3048
NOTICE = "# Converted from airportsdata (MIT licence). This is not DBpedia.\n"

Triple = tuple[str, str, str]


def dbo(name: str) -> str:
    return f"<http://dbpedia.org/ontology/{name}>"


def entity(name: str) -> str:
    local = quote(name.replace(" ", "_"), safe=",")
    return f"<https://example.org/airportsdata/{local}>"


def text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def double(value: float) -> str:
    return f'"{value}"^^<http://www.w3.org/2001/XMLSchema#double>'


def describe(subject: str, kind: str, label: str) -> Iterator[Triple]:
    yield subject, TYPE, dbo(kind)
    yield subject, LABEL, f"{text(label)}@en"


def triples(row: dict[str, str]) -> Iterator[Triple]:
    airport, country = entity(row["icao"]), entity("United States")
    yield from describe(airport, "Airport", row["name"])
    yield airport, dbo("iataLocationIdentifier"), text(row["iata"])
    yield airport, dbo("icaoLocationIdentifier"), text(row["icao"])
    metres = round(float(row["elevation"]) * METRES_PER_FOOT, 1)
    yield airport, dbo("elevation"), double(metres)
    for axis, column in [("lat", "lat"), ("long", "lon")]:
        coordinate = f"<http://www.w3.org/2003/01/geo/wgs84_pos#{axis}>"
        yield airport, coordinate, double(float(row[column]))
    yield from describe(country, "Country", "United States")
    if not row["subd"]:
        return
    state = entity(row["subd"])
    yield from describe(state, "AdministrativeRegion", row["subd"])
    yield state, dbo("country"), country
    if not row["city"]:
        yield airport, dbo("location"), state
        return
    name = f"{row['city']}, {row['subd']}"
    yield from describe(entity(name), "City", name)
    yield airport, dbo("city"), entity(name)
    yield entity(name), dbo("isPartOf"), state


def main() -> None:
    with (HERE / "airportsdata-us.csv").open(encoding="utf-8", newline="") as table:
        rows = [row for row in csv.DictReader(table) if row["iata"]]
    lines = sorted({f"{s} {p} {o} .\n" for row in rows for s, p, o in triples(row)})
    contents = (NOTICE + "".join(lines)).encode()
    (HERE / "airports.nt.gz").write_bytes(gzip.compress(contents, mtime=0))


if __name__ == "__main__":
    main()
