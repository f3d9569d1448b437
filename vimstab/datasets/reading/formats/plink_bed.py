"""PLINK's .bed, with its .bim and .fam."""

from collections.abc import Iterator

import numpy as np

from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.formats.matrix import MISSING_CALL, Matrix, variant_name
from vimstab.datasets.reading.formats.text import TextFile, detect_encoding
from vimstab.datasets.reading.formats.unpacking import refusing_damage
from vimstab.datasets.reading.limits import check_features, check_genotypes, check_shape
from vimstab.datasets.reading.sample_sheet.plink import FAM_COLUMNS, plink_samples
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError

MAGIC = b"\x6c\x1b\x01"


def _load(source: Source) -> Table:
    from bed_reader import open_bed  # slow to import

    variants = []
    for chromosome, id_, _, position, first, second in _records(source, "bim"):
        variants.append(variant_name(id_, chromosome, position, second, first))
        check_features(len(variants), source.limits)
    people = list(_records(source, "fam"))
    shape = len(people), len(variants)
    check_genotypes(len(variants), len(people), source.limits)
    size, expected = source.path.stat().st_size, len(MAGIC) + len(variants) * -(-len(people) // 4)
    if size != expected:
        raise InputError(
            f"The .bed has {size:,} bytes, but the .fam's {shape[0]:,} samples and the .bim's "
            f"{shape[1]:,} variants need {expected:,}. Are the three from one set, and whole?"
        )

    def read(columns: np.ndarray) -> np.ndarray:
        with refusing_damage(".bed file"), open_bed(source.path, *shape, num_threads=1) as bed:
            counts = bed.read(np.s_[:, columns], dtype="int8", order="F").T
        return np.minimum(counts.view(np.uint8), MISSING_CALL)  # the library's is −127

    table = Matrix(shape, read, {"format": "plink_bed"}, are_genotypes=True).as_table(variants)
    table.annotations, table.id_name = plink_samples(list(map(list, zip(*people, strict=True))))
    table.default_label = "PHENOTYPE"
    return table


def _records(source: Source, part: str) -> Iterator[list[str]]:
    if part not in source.beside:
        raise InputError(
            f"A PLINK .bed needs its .{part}. Send it as `{part}`, or the three files as one ZIP.",
            part,
        )
    path = source.beside[part]
    text = TextFile(path, source.options.encoding or detect_encoding(path) or "utf-8")
    check_shape(text.count_lines(), len(FAM_COLUMNS), source.limits)
    for number, line in text.lines():
        fields = line.split()
        if fields and len(fields) != len(FAM_COLUMNS):
            raise InputError(f"Line {number} of the .{part} has {len(fields)} fields, not 6.", part)
        if fields:
            yield fields


FORMAT = Format("PLINK .bed", lambda source: source.start.startswith(MAGIC), _load)
