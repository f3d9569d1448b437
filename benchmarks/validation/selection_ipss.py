"""python selection_ipss.py FILE SAMPLES IS_CLASSIFICATION SEED, with the peers' interpreter."""

import sys
import time

import numpy as np
from ipss import ipss

if __name__ == "__main__":
    file, samples, is_classification, seed = sys.argv[1:]
    y, *columns = np.fromfile(file).reshape(-1, int(samples))
    np.random.seed(int(seed))
    started = time.process_time()
    found = ipss(
        np.array(columns).T, y.astype(int) if int(is_classification) else y, target_fdr=0.05
    )
    print(time.process_time() - started, *found["selected_features"])
