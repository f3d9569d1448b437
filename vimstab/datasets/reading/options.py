"""What a caller may say about a file, and how large a file may be."""

import codecs
import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

Layout = Literal["samples_in_rows", "features_in_rows", "long"]
LabelCase = Literal["merge", "keep"]

#: The files that may be sent beside the data, each by its keyword of `read_dataset`.
COMPANION_FILES = {
    "samples": "A sample sheet, or a .cls file.",
    "annotations": "A table that gives features their display names, such as gene symbols.",
    "bim": "With a PLINK .bed as the data, its .bim.",
    "fam": "With a PLINK .bed as the data, its .fam.",
}


def files_beside(file: Path) -> dict[str, Path]:
    """A PLINK .bed's other two files, as far as they stand beside it."""
    parts = ("bim", "fam") if file.suffix == ".bed" else ()
    return {part: path for part in parts if (path := file.with_suffix(f".{part}")).is_file()}


def _as_list(given: Any) -> Any:
    """A form or a command line may give one entry, several, or a JSON array in one."""
    entries = [given] if isinstance(given, str) else given
    if isinstance(entries, list) and len(entries) == 1 and str(entries[0]).startswith('["'):
        try:
            return json.loads(entries[0])
        except ValueError, RecursionError:
            return entries
    return entries


Texts = Annotated[list[str], BeforeValidator(_as_list)]


class ReadOptions(BaseModel):
    """Only `label` is usually needed: the rest is inferred, or asked for by an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    label: str | None = Field(
        None, description="The column or row to predict, in the file or the sample sheet."
    )
    event: str | None = Field(
        None, description="The column that says whether the time in `label` ended in the event."
    )
    event_values: Texts = Field(
        [], description="The statuses that mean the event, if that is unclear. Others are censored."
    )
    task: Literal["classification", "regression", "survival"] | None = Field(
        None, description="By default, text and up to 10 distinct whole numbers are classes."
    )
    layout: Layout | None = Field(
        None, description="Inferred where the label or the sheet's identifiers settle it."
    )
    id_column: str | None = Field(
        None, description="The column of sample identifiers, in the file or the sample sheet."
    )
    group: str | None = Field(
        None,
        description="The column of each sample's subject, or none. By default, one that is named "
        "as such and whose values repeat.",
    )
    covariates: Texts = Field(
        [],
        description="Columns to adjust for, or none. By default, those named as technical "
        "(batch, plate, date) or demographic (age, sex, country).",
    )
    only: Texts = Field([], description="COLUMN=VALUE: keep just these samples.")
    categorical: Texts = Field([], description="Features whose numbers are only names of levels.")
    ignore: Texts = Field([], description="Columns or rows to leave out.")
    keep: Texts = Field(
        [], description="Features or samples to keep although they would be left out."
    )
    missing_values: Texts = Field(
        [], description="More cell texts that mean missing, such as n.d. or -999."
    )
    below_limit: Texts = Field(
        [],
        description="Cell texts that mean below the detection limit, such as <LOD. They rank "
        "under the feature's smallest value. A lone < stands for any text that starts with it.",
    )
    label_case: LabelCase | None = Field(
        None, description="Whether labels that differ only in letter case are one class."
    )
    sheet: str | None = Field(
        None, description="The worksheet of a workbook, by name or by number from 1."
    )
    samples_sheet: str | None = Field(
        None,
        description="The worksheet that is the sample sheet: of `samples` if that is sent, "
        "else of the same workbook.",
    )
    feature_names: str | None = Field(
        None, description="The column that names the features or, of several header rows, the row."
    )
    values: str | None = Field(
        None,
        description="Which of several quantities to read: a long table's column, the heading "
        "that a block of columns shares (LFQ intensity), or an h5ad layer.",
    )
    display_names: str | None = Field(
        None, description="The column of `annotations`, or of the data, with the names to show."
    )
    cls_order: Literal["first_seen", "numbered"] | None = Field(
        None, description="Whether a CLS file's first class is the first label seen, or label 0."
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, where the numbers leave it unclear."
    )
    comment_rows: Literal["skip", "keep"] | None = Field(
        None, description="What to do with full rows of data that start with #."
    )
    encoding: str | None = Field(
        None, description="The text encoding, such as cp1251, if it is detected wrongly."
    )

    @field_validator("encoding")
    @classmethod
    def _is_a_text_encoding(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            "a".encode(name)
        except LookupError, UnicodeError:
            raise ValueError(f"{name!r} is not a known text encoding") from None
        return codecs.lookup(name).name


class ReadLimits(BaseModel):
    """Set above real use. Input past one is refused before it is held in memory."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    max_file_bytes: int = Field(1 << 30, gt=0, description="The size of a file as it is sent.")
    max_decompressed_bytes: int = Field(
        2 << 30, gt=0, description="The size of a compressed file or workbook once unpacked."
    )
    max_cells: int = Field(250_000_000, gt=0, description="Rows times columns.")
    max_genotype_bytes: int = Field(
        1 << 30, gt=0, description="For .bed and VCF, in place of cells: at four genotypes a byte."
    )
    max_features: int = Field(1_000_000, gt=0, description="Features in a dataset.")
    max_rows: int = Field(10_000_000, gt=0, description="Rows in a file.")
