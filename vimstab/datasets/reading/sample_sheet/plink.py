"""What PLINK's columns mean, in a .fam or .raw file and in a sheet of phenotypes."""

from vimstab.datasets.reading.columns.cell_text import MISSING
from vimstab.datasets.reading.names import matching

#: A sample is its family's identifier and its own together. PLINK's VCFs join them so.
FULL_ID = "FID_IID"
FAM_COLUMNS = ("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")


def is_plink_sheet(names: list[str]) -> bool:
    return [name.lstrip("#") for name in names[:2]] == ["FID", "IID"] or names[:1] == ["#IID"]


def plink_columns(columns: dict[str, list[str]], label: str | None) -> dict[str, list[str]]:
    """Unknown is −9, and also 0 for sex and where 1 and 2 are control and case."""
    names, read = [name.lstrip("#") for name in columns], {}
    phenotypes = {"PHENOTYPE", *(names[at] for at in matching(label or "", names))}
    for name, texts in zip(names, columns.values(), strict=True):
        unknown = set() if name in ("FID", "IID") else {"-9", "-9.0"}
        values = set(texts) - MISSING - unknown
        if "2" in values and values <= {"0", "1", "2"} and name in phenotypes | {"SEX"}:
            unknown.add("0")
        read[name] = ["" if text in unknown else text for text in texts]
    if "FID" in read:
        read[FULL_ID] = [
            f"{family}_{own}" for family, own in zip(read["FID"], read["IID"], strict=True)
        ]
    return read


def plink_samples(columns: list[list[str]]) -> tuple[dict[str, list[str]], str]:
    """The six columns of a .fam as annotations, and the one that names the samples."""
    read = plink_columns(dict(zip(FAM_COLUMNS, columns, strict=True)), None)
    read["SEX"] = ["" if text == "0" else text for text in read["SEX"]]
    del read["PAT"], read["MAT"]
    return read, "IID" if len(set(read["IID"])) == len(read["IID"]) else FULL_ID
