"""One hash over all that a study found, by which a rerun is known to have reproduced it."""

import hashlib

from vimstab.studies.result import Summary

_ROWS_HASHED_AT_ONCE = 1 << 16


def digest(summary: Summary) -> str:
    sha256 = hashlib.sha256(summary.result.model_dump_json().encode())
    for table in (summary.features, summary.pairs):
        for rows in table.iter_slices(_ROWS_HASHED_AT_ONCE):
            sha256.update(rows.write_ndjson().encode())
    for readoff in summary.scores:
        sha256.update(readoff.scores.sums.to_bytes())
    return sha256.hexdigest()
