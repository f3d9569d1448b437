"""Formats that are not read, so that a refusal can name them and say what to do."""

import re

from vimstab.errors import InputError

_EXPORT = "Export its table as CSV."
_QUANTIFY = "Send the table that your pipeline makes of it."
_UNPACK = "Unpack it, and send the data file alone or as gzip or ZIP."

#: What each starts with, its name, and the way on.
_UNSUPPORTED = (
    (rb"RD[XA][23]\n|X\n\0\0\0", "an R data file (.rds or .RData)", "Save it with write.csv."),
    (rb"\$FL[23]", "an SPSS file", _EXPORT),
    (rb"<stata_dta>", "a Stata file", _EXPORT),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", _EXPORT),
    (rb"MATLAB \d", "a MATLAB file", _EXPORT),
    (rb"ARROW1|FEA1", "an Arrow or Feather file", "Save it as Parquet."),
    (rb"\x93NUMPY|\x80[\x04\x05]\x95", "a NumPy array or a pickle", "Pass it to run_study."),
    (rb"SQLite format 3", "an SQLite database", _EXPORT),
    (rb"%PDF-", "a PDF", _EXPORT),
    (rb"\x89HDF\r\n", "HDF5, but neither h5ad nor BIOM", "Save it as h5ad or CSV."),
    (rb"BCF\x02", "BCF", "Convert it with bcftools view -Oz."),
    (rb"\x6c\x1b[\0\x02-\x20]", "a PLINK .pgen, or a very old .bed", "Convert it with --make-bed."),
    (
        rb"(\S+\s){4}[012]\s\S+(\s0)*\s[ACGT](\s[ACGT0]){9}",
        "a PLINK .ped",
        "Convert it with --make-bed.",
    ),
    (
        rb"(#.*\n)*Hugo_Symbol\t.*Variant_Classification",
        "a list of mutations (MAF)",
        "Send a table of genes by samples.",
    ),
    (rb"BAM\x01|CRAM[\x02\x03]|@HD\tVN:", "aligned reads", _QUANTIFY),
    (rb"(>.*\n[A-Za-z]{20}|@.*\n[ACGTN]+\r?\n\+)", "sequences (FASTA or FASTQ)", _QUANTIFY),
    (rb"FCS[23]\.\d  |IDAT\x03|\x01\xa1F\0i\0n\0|\[CEL\]", "an instrument's raw data", _QUANTIFY),
    (rb"%%MatrixMarket", "a Matrix Market file", "Save it with its names as h5ad."),
    (rb"(COM\t.*\n)*MTD\tmzTab", "mzTab", "Send its table of proteins or small molecules alone."),
    (rb"\^(DATABASE|SERIES|DATASET) = ", "a GEO SOFT file", "Send the series matrix."),
    (rb"#1\.[4-9]\s", "a later version of GCT", "Save it as GCT 1.3."),
    (rb"(?i)\s*<(\?xml|!doctype html|html)", "XML or a web page", _EXPORT),
    (rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:', "JSON, but not BIOM", _EXPORT),
    (
        rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|(?s:.{257})ustar[ \0]",
        "a 7z, RAR, Zstandard or tar archive",
        _UNPACK,
    ),
    (rb"\x1f\x8b", "compressed twice", _UNPACK),
)


def refuse_if_unsupported(start: bytes) -> None:
    for pattern, title, advice in _UNSUPPORTED:
        if re.match(pattern, start):
            raise InputError(f"The file is {title}, which is not read. {advice}")
