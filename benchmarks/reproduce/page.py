"""Writes the findings into the page, between its markers, and the plots beside it."""

import io
import re
from functools import partial
from pathlib import Path

from PIL import Image

from . import nicodemus, wang
from .canvas import render
from .findings import Findings, Table
from .plots import PLOTS

_MARKED = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _sizes(findings: Findings) -> Table:
    rows = [["spec", "studies", "trees in a forest", "CPU minutes"]]
    for design, studies in findings.studies.items():
        specs = [study["spec"] for study in studies.values()]
        sizes = [spec["forest"]["ntree"] for spec in specs]
        trees = "; ".join(f"{size:,} in {sizes.count(size)}" for size in sorted(set(sizes))[::-1])
        if "subsamples" in specs[0]:
            trees += f", on {specs[0]['subsamples']} subsamples"
        minutes = sum(study["cpu_seconds"] for study in studies.values()) / 60
        rows.append([f"`{design}`", str(len(specs)), trees, f"{minutes:.1f}"])
    return rows


def _markdown(table: Table) -> str:
    header, *rows = table
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cell.replace('|', '/') for cell in line)} |\n" for line in lines)


def write_page(findings: Findings, page: Path) -> str:
    """Rewrite the page's tables and plots, and return the tables. A new page holds only those."""
    makers = {
        "sizes": _sizes,
        "wang-claims": wang.claims,
        "wang-indices": wang.indices,
        "nicodemus-claims": nicodemus.claims,
        "nicodemus-table-1": nicodemus.table_1,
    }
    tables = {name: _markdown(make(findings)) for name, make in makers.items()}
    folder = page.with_suffix("")
    folder.mkdir(parents=True, exist_ok=True)
    blank = "\n".join(f"<!-- table: {name} -->\n<!-- end -->\n" for name in tables)
    text = page.read_text("utf-8") if page.exists() else blank
    page.write_text(_MARKED.sub(lambda at: f"{at[1]}\n{tables[at[2]]}\n{at[3]}", text), "utf-8")
    for paint in PLOTS:
        png = render(partial(paint, findings))
        # Half the size and few colours, since these are committed.
        small = Image.open(io.BytesIO(png)).convert("RGB").reduce(2)
        small.quantize(128).save(folder / f"{paint.__name__}.png", optimize=True)
    return "\n".join(tables.values())
