"""The limits on a table's size."""

from vimstab.datasets.reading.options import ReadLimits
from vimstab.errors import TooLargeError

#: Labels, identifiers and annotations, which stand beside the features.
SPARE_COLUMNS = 100


def check_unpacked_size(size: int, limits: ReadLimits) -> None:
    if size > limits.max_decompressed_bytes:
        raise TooLargeError(
            f"Decompressed, the file is over the limit of {limits.max_decompressed_bytes:,} bytes."
        )


def check_shape(n_rows: int, width: int, limits: ReadLimits) -> None:
    """The header and the label are not held against the limit on cells."""
    if n_rows > limits.max_rows:
        raise TooLargeError(f"The file has more rows than the limit of {limits.max_rows:,}.")
    if (n_rows - 1) * (width - 1) > limits.max_cells:
        raise TooLargeError(
            f"The table has at least {n_rows:,} rows of {width:,} cells; "
            f"the limit is {limits.max_cells:,} cells."
        )
    # Whether columns are features is not known yet, but no study has this many samples across.
    if width > 100_000:
        check_features(width - SPARE_COLUMNS, limits)


def check_genotypes(n_variants: int, n_samples: int, limits: ReadLimits) -> None:
    check_features(n_variants, limits)
    if n_variants * n_samples > 4 * limits.max_genotype_bytes:
        raise TooLargeError(
            f"{n_variants:,} variants of {n_samples:,} samples are over the limit of "
            f"{limits.max_genotype_bytes:,} bytes, at four genotypes a byte."
        )


def check_features(n_features: int, limits: ReadLimits) -> None:
    if n_features > limits.max_features:
        raise TooLargeError(
            f"The data has more features than the limit of {limits.max_features:,}."
        )
