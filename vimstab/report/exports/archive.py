"""A study with its data as a ZIP that is a Process Run RO-Crate, streamed as it is made."""

import hashlib
import io
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from urllib.parse import quote

from vimstab.report.exports.contents import DESCRIPTIONS, OutputFile, json_bytes, study_files
from vimstab.report.exports.file_names import safe_file_name
from vimstab.report.provenance import DatasetDescription
from vimstab.report.study import FinishedStudy, Json, SourceFile

_METADATA = "ro-crate-metadata.json"
_RO_CRATE = "https://w3id.org/ro/crate/1.1"
_PROFILE = "https://w3id.org/ro/wfrun/process/0.5"
_CONTEXT = [f"{_RO_CRATE}/context", "https://w3id.org/ro/terms/workflow-run/context"]
_MEDIA_TYPES = {
    ".csv": "text/csv",
    ".gz": "application/gzip",
    ".html": "text/html",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".tsv": "text/tab-separated-values",
}
_INPUT_DESCRIPTIONS = {
    "data": "The data, as it was uploaded",
    "samples": "The sample sheet, as it was uploaded",
    "annotations": "The features' display names, as they were uploaded",
    "dataset.json": "The dataset's size and classes, and how it was read or simulated",
    "validation": "Of the second dataset, in which the findings were validated",
}


def archive(study: FinishedStudy) -> Iterator[bytes]:
    pipe = _Pipe()
    entities = []
    with zipfile.ZipFile(pipe, "w") as zipped:
        for path, chunks in _files(study):
            digest, size = hashlib.sha256(), 0
            with zipped.open(_entry(study, path), "w") as member:
                for chunk in chunks:
                    digest.update(chunk)
                    size += member.write(chunk)
                    yield pipe.drain()
                # Java's streaming reader expects 64-bit sizes only after a file that needs them,
                # and zipfile has no public way to decide that once the size is known.
                member._zip64 = size > zipfile.ZIP64_LIMIT  # type: ignore[attr-defined]
            entities.append(_file_entity(path, size, digest.hexdigest()))
        zipped.writestr(_entry(study, _METADATA), json_bytes(_metadata(study, entities)))
    yield pipe.drain()


class _Pipe(io.RawIOBase):
    """Holds what zipfile has written until it is sent. Cannot seek, so zipfile never goes back."""

    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, chunk: bytes) -> int:  # type: ignore[override]
        self._held += chunk
        return len(chunk)

    def drain(self) -> bytes:
        held, self._held = self._held, bytearray()
        return bytes(held)


def _files(study: FinishedStudy) -> Iterator[OutputFile]:
    yield from _dataset_files(study.dataset, study.files)
    for path, chunks in _dataset_files(study.provenance.second_dataset, study.second_files):
        yield f"validation/{path}", chunks
    yield from study_files(study, png=False)


def _dataset_files(
    dataset: DatasetDescription | None, files: Sequence[SourceFile]
) -> Iterator[OutputFile]:
    for file in files:
        folder = file.part if file.part in _INPUT_DESCRIPTIONS else "data"
        yield f"{folder}/{safe_file_name(file.name)}", file.chunks()
    if dataset is not None:
        yield "dataset.json", [json_bytes(dataset.model_dump(mode="json", exclude_unset=True))]


def _entry(study: FinishedStudy, path: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(path, study.provenance.finished_at.timetuple()[:6])
    entry.external_attr = 0o100644 << 16
    entry.compress_type = zipfile.ZIP_DEFLATED
    # The fastest level: digits hardly pack any smaller at the slower ones.
    entry.compress_level = 1
    return entry


def _file_entity(path: str, size: int, sha256: str) -> Json:
    place = PurePosixPath(path)
    descriptions = DESCRIPTIONS | _INPUT_DESCRIPTIONS
    return {
        "@id": quote(path),
        "@type": "File",
        "name": place.name,
        "description": descriptions.get(place.parts[0], "A figure of the report"),
        "encodingFormat": _MEDIA_TYPES.get(place.suffix.lower(), "application/octet-stream"),
        "contentSize": str(size),
        "sha256": sha256,
    }


def _metadata(study: FinishedStudy, files: list[Json]) -> Json:
    provenance = study.provenance
    parts = [{"@id": file["@id"]} for file in files]
    inputs = [p for p in parts if p["@id"].split("/")[0] in {*_INPUT_DESCRIPTIONS, "spec.json"}]
    run = {"@id": f"#study-{study.id}" if study.id else "#study"}
    software = {"@id": "#vimstab"}
    root = {
        "@id": "./",
        "@type": "Dataset",
        "conformsTo": {"@id": _PROFILE},
        "name": study.title,
        "description": "A study of the stability of random-forest importance rankings.",
        "datePublished": provenance.finished_at.isoformat(),
        "license": "No licence is granted by this archive; ask the lab that owns the data.",
        "hasPart": parts,
        "mentions": run,
    }
    action = run | {
        "@type": "CreateAction",
        "name": study.title,
        "description": "spec.json, run on this data by this version, gives the same scores again.",
        "actionStatus": {"@id": "http://schema.org/CompletedActionStatus"},
        "instrument": software,
        "startTime": provenance.started_at.isoformat(),
        "endTime": provenance.finished_at.isoformat(),
        "object": inputs,
        "result": [part for part in parts if part not in inputs],
    }
    graph = [
        {
            "@id": _METADATA,
            "@type": "CreativeWork",
            "conformsTo": {"@id": _RO_CRATE},
            "about": {"@id": "./"},
        },
        root,
        {"@id": _PROFILE, "@type": "CreativeWork", "name": "Process Run Crate", "version": "0.5"},
        software
        | {
            "@type": "SoftwareApplication",
            "name": "vimstab",
            "softwareVersion": provenance.versions["vimstab"],
        },
        action,
        *files,
    ]
    return {"@context": _CONTEXT, "@graph": graph}
