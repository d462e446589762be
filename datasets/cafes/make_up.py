"""Makes up the cafés' tables, predictions and gazetteer.

    python make_up.py [FOLDER [DAYS]]
"""

import csv
import datetime
import random
import sys
from pathlib import Path

COUNTIES = {
    "Saltshire": ["Gullhaven", "Eelmouth", "Kelpsea", "Tidewick"],
    "Dunemark": ["Cocklebay", "Wrackport", "Shellness", "Foamsby"],
    "Millshire": ["Oatford", "Barleyham", "Ryebridge", "Haywick"],
    "Fellmark": ["Cragby", "Tarnside", "Moorgate", "Screeton"],
}
COASTAL = ["Saltshire", "Dunemark"]
NAMES = "Acorn Bell Clover Dove Ember Fig Grove Heron Ivy Juniper Kite Lark Maple Nook Otter Plum"


def write(path: Path, header: str, rows: list[list[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def gazetteer() -> str:
    lines = ["# A made-up knowledge base.", "@prefix g: <https://example.org/gazetteer/> .", ""]
    for county, towns in COUNTIES.items():
        lines.append(f"g:{county} g:region g:{'Coast' if county in COASTAL else 'Uplands'} .")
        for town in towns:
            name = "Cragby Town" if town == "Cragby" else town
            lines.append(f'g:{town} a g:Settlement ; g:name "{name}" ; g:county g:{county} .')
    lines += ["g:Coast a g:Shore .", "", "# A namesake with a wrong class, which the import has to reject."]
    lines.append('g:Cragby_song a g:Song, g:Settlement ; g:name "Cragby" .')
    return "\n".join(lines) + "\n"


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    length = int(sys.argv[2]) if len(sys.argv) > 2 else 240
    rng = random.Random(1)
    towns = [(town, county in COASTAL) for county, own in COUNTIES.items() for town in own]
    rng.shuffle(towns)
    cafes: list[list[object]] = []
    days: list[list[object]] = []
    predictions: list[list[object]] = []
    for name, (town, coastal) in zip(NAMES.split(), towns):
        terrace, chain = rng.random() < 0.5, rng.random() < 0.5
        cafes.append([name, town, rng.randrange(15, 70), "yes" if terrace else "no", "chain" if chain else "family"])
        for day in range(length):
            date = datetime.date(2024, 9, 1) + datetime.timedelta(days=day - length * 2 // 3)
            warmth, wind, walkers, stalls = (rng.gauss(0, 1) for _ in range(4))
            pull = warmth - wind if coastal else walkers + stalls
            temperature, market = round(16 + 6 * warmth), max(0, round(8 + 4 * stalls))
            guests = max(0, round(100 + 20 * pull + rng.gauss(0, 12)))
            days.append([name, date, temperature, max(0, round(20 + 7 * wind)), max(0, round(50 + 15 * walkers)), market, guests])
            if day % 8 == 0:
                expected = (terrace and temperature >= 20) or market >= 13
                predictions.append([name, date, "yes" if expected != (rng.random() < 0.04) else "no"])
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    write(folder / "tables/cafes.csv", "cafe town seats terrace owner", cafes)
    write(folder / "tables/days.csv", "cafe date temperature wind walkers stalls guests", days)
    write(folder / "predictions.csv", "cafe date crowd", predictions)
    (folder / "gazetteer.ttl").write_text(gazetteer(), encoding="utf-8")


if __name__ == "__main__":
    main()
