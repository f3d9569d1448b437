"""The files that a study is handed over as, in a folder or in an archive."""

import json
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from vimstab.report.exports.tables import tables_of
from vimstab.report.figures import draw_all
from vimstab.report.page import report_html
from vimstab.report.study import FinishedStudy, Json

#: Every file but the figures, and what it holds.
DESCRIPTIONS = {
    "report.html": "The verdict, figures, top features and methods on one page",
    "spec.json": "The study's spec, with its seed and every default filled in",
    "result.json": "Stability indices, and whatever else this kind of study concludes",
    "provenance.json": "What made the result: data, versions and times",
    "features.csv": "Score and ranks of each feature by each measure",
    "stability.csv": "Stability indices by source, setting and measure",
    "pairs.csv": "Stability indices of each pair of rankings",
    "scores.csv": "The scores of each forest",
    "predictions.csv": "What a panel predicted for each sample when it was held out",
}
FIGURES_FOLDER = "figures"

#: A relative path, and its bytes in chunks.
OutputFile = tuple[str, Iterable[bytes]]


def study_files(study: FinishedStudy, *, png: bool) -> Iterator[OutputFile]:
    """The results come first, so that they are safe before anything is drawn."""
    documents = study.documents
    yield from document_files(documents.spec, documents.result, study.provenance.as_json())
    for name, table in tables_of(study.kind).items():
        yield name, table(study)
    drawings = draw_all(study)
    wanted = list(product(drawings, ("svg", "png") if png else ("svg",)))
    # Compressing a PNG frees the interpreter, so the page is written meanwhile.
    with ThreadPoolExecutor(2) as pool:
        images = [pool.submit(drawing.image, suffix) for drawing, suffix in wanted]
        yield "report.html", [report_html(study, drawings).encode()]
        for (drawing, suffix), image in zip(wanted, images, strict=True):
            yield f"{FIGURES_FOLDER}/{drawing.name}.{suffix}", [image.result()]


def document_files(spec: Json, result: Json, provenance: Json) -> Iterator[OutputFile]:
    yield "spec.json", [json_bytes(spec)]
    yield "result.json", [json_bytes(result)]
    yield "provenance.json", [json_bytes(provenance)]


def json_bytes(document: object) -> bytes:
    return json.dumps(document, indent=2, ensure_ascii=False).encode() + b"\n"
