"""Draws docs/images/seeds-broken.svg from the tables of docs/results-deephunter.md."""

from pathlib import Path
from statistics import mean

DOCS = Path(__file__).resolve().parent.parent / "docs"
BARS = [("the best criterion", "#9aa5b1"), ("no guide", "#d55e00"), ("margin search", "#2360d8")]
LEFT, WIDTH, BAR = 90, 480, 12


def table_after(heading: str) -> list[list[str]]:
    page = (DOCS / "results-deephunter.md").read_text()
    table = page[page.index("\n|", page.index(heading)) :].split("\n\n")[0]
    return [line.strip("| ").split(" | ") for line in table.strip().splitlines()[2:]]


def middle(cell: str) -> float:
    return mean(float(part.replace(",", "")) for part in cell.split("–"))


def bar(x: float, y: float, width: float, colour: str, label: str) -> str:
    return (
        f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR - 2}" fill="{colour}"/>'
        f'<text x="{x + width + 4:.1f}" y="{y + BAR - 3}">{label}</text>'
    )


def main() -> None:
    seeds = {row[0]: middle(row[6]) for row in table_after("## Set-up")}
    parts = ['<text x="8" y="19" font-weight="bold">Seeds broken</text>']
    parts += [bar(110 + 130 * i, 10, BAR, colour, name) for i, (name, colour) in enumerate(BARS)]
    y = 36
    for model, *cells in table_after("## Errors found"):
        *criteria, unguided, margin = map(middle, cells)
        parts.append(f'<text x="8" y="{y + 2 * BAR - 3}">{model}</text>')
        for broken, (_, colour) in zip([max(criteria), unguided, margin], BARS, strict=True):
            share = broken / seeds[model]
            parts.append(bar(LEFT, y, WIDTH * share, colour, f"{share:.0%}"))
            y += BAR
        y += BAR
    (DOCS / "images/seeds-broken.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="620" height="{y}" font-size="11" '
        'font-family="sans-serif"><rect width="100%" height="100%" fill="white"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


if __name__ == "__main__":
    main()
