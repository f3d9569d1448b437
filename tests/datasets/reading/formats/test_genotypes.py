import io
import zipfile

import numpy as np
import pytest

import vimstab
from tests.datasets.reading.tables import cells, labels, text
from vimstab.datasets.reading.options import ReadLimits
from vimstab.errors import InputError, TooLargeError

#: Copies of the alternative allele, a variant a row.
COUNTS = {"rs2": [0, 1, 2, None, 1, 0], "1:20:A:G": [2, 2, 0, 1, 0, None]}
FAM = "".join(f"F{n // 2} {n % 2 + 1} 0 0 {n % 2 + 1} {n // 3 + 1}\n" for n in range(6))
BIM = "1\trs2\t0\t10\tG\tA\n1\t.\t0\t20\tG\tA\n"
SHEET = [["id", "class"], *([f"F{n // 2}_{n % 2 + 1}", "ab"[n // 3]] for n in range(6))]


def bed(counts):
    bits = {2: 0, None: 1, 1: 2, 0: 3}
    packed = (
        sum(bits[x] << 2 * k for k, x in enumerate(row)).to_bytes(2, "little") for row in counts
    )
    return b"\x6c\x1b\x01" + b"".join(packed)


def vcf(first="0/0 0|1 1/1 ./. 1/0 0", second="1/2:9 1:9 0/0:3 2|0:. 0/0 ./1:4"):
    header = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT " + " ".join(
        row[0] for row in SHEET[1:]
    )
    lines = [header, f"1 10 rs2 A G . . . GT {first}", f"1 20 . A G . . . GT:DP {second}"]
    return "##fileformat=VCFv4.2\n" + "\n".join(lines).replace(" ", "\t")


BED = bed(COUNTS.values())


def zipped():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for suffix, content in ("bed", BED), ("bim", BIM), ("fam", FAM), ("log", ""):
            archive.writestr(f"set/study.{suffix}", content)
    return stream.getvalue()


def test_a_vcf_and_plinks_files_give_counts_of_the_minor_allele(read):
    for result in (
        read(vcf(), SHEET),
        read(BED, SHEET, bim=BIM, fam=FAM),
        read(zipped(), label=None),
    ):
        assert cells(result.dataset) == COUNTS | {"1:20:A:G": [0, 0, 2, 1, 2, None]}
        assert result.dataset.y.tolist() == [0, 0, 0, 1, 1, 1]
    assert (result.reading["group"], result.reading["covariates"]) == ("FID", ["SEX"])


def test_it_does_not_matter_which_allele_a_file_counts(read):
    other = bed([None if x is None else 2 - x for x in row] for row in COUNTS.values())
    files = {"bim": BIM.replace("G\tA", "A\tG"), "fam": FAM}
    assert cells(read(other, SHEET, **files).dataset) == cells(read(vcf(), SHEET).dataset)


def test_plinks_samples_are_fid_and_iid_together_and_minus_nine_is_missing(read):
    phenotypes = [1, 2, -9, 2, 0, 1]
    body = [[f"F{n // 2}", n % 2 + 1, phenotypes[n], 30 + n if n else -9] for n in range(6)]
    sheet = text([["#FID", "IID", "class", "age"], *body[::-1]], " ")
    dataset = read(BED, sheet, bim=BIM, fam=FAM).dataset
    assert (labels(dataset), cells(dataset)["rs2"]) == (["1", "2", "2", "1"], [0, 1, None, 0])
    assert np.array_equal(dataset.design.covariates[0].values, [np.nan, 31, 33, 35], equal_nan=True)


@pytest.mark.parametrize(
    ("content", "files", "cause"),
    [
        (BED, {"bim": BIM}, "needs its .fam"),
        (BED[:-1], {"bim": BIM, "fam": FAM}, "from one set"),
        (BED, {"bim": BIM + "1 rs3\n", "fam": FAM}, "Line 3 of the .bim"),
        (vcf("0/0"), {}, "Line 3 of the VCF has 10 fields"),
        (vcf("0/0/1 0 0 0 0 0"), {}, "'0/0/1'"),
        (vcf().replace("GT:", "DS:"), {}, "no genotypes"),
        (vcf(), {"fam": FAM}, "`fam` cannot apply"),
    ],
)
def test_faulty_genotype_files_are_refused_with_their_cause(read, content, files, cause):
    with pytest.raises(InputError, match=cause):
        read(content, SHEET, **files)


@pytest.mark.parametrize("content", [vcf() + "\n", zipped()], ids=["vcf", "bed"])
def test_genotypes_are_limited_by_their_packed_size_and_not_as_cells(read, content):
    assert read(content, SHEET, ReadLimits(max_genotype_bytes=3)).dataset.n_features == 2
    with pytest.raises(TooLargeError, match="four genotypes a byte"):
        read(content, SHEET, ReadLimits(max_genotype_bytes=2))


def test_the_public_vcf_and_bed_give_the_same_scores(shared, tmp_path):
    folder = shared / "genotypes"
    ids = [line.split()[1] for line in (folder / "LCT.fam").read_text().splitlines()]
    (tmp_path / "sheet").write_text(
        text([["id", "class"], *([id_, "ab"[id_[0] == "H"]] for id_ in ids)])
    )
    files = [
        vimstab.read(folder / name, "class", samples=tmp_path / "sheet")
        for name in ("LCT.bed", "LCT.vcf.gz")
    ]
    assert files[0].X.shape == (503, 607)
    first, second = (vimstab.importance(data, ntree=10, seed=1) for data in files)
    assert (first.features, first.mda.tolist()) == (second.features, second.mda.tolist())
