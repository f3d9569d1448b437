"""Our survival forest beside its peers, on one thread: python -m benchmarks.survival DATA_FOLDER

The folder has NAME.csv.gz files of gene expression, with the columns `time` and `event`.
"""

from functools import partial

from benchmarks.forest import parse_options, print_header, print_rows
from benchmarks.tables import files, follow_up, read_survival

PEERS = ["ranger", "randomForestSRC", "comprisk"]
SIMULATED = {"narrow": partial(follow_up, 500, 20), "tall": partial(follow_up, 5000, 20)}


def main() -> None:
    options = parse_options(__doc__, PEERS)
    print_header(options)
    print_rows(files(options.data, read_survival), options)
    print_rows(dict(SIMULATED), options)


if __name__ == "__main__":
    main()
