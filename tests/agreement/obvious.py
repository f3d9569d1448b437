"""The indices written straight from their definitions, with no thought for speed."""

import numpy as np


def membership(scores, j):
    higher = (scores[None, :] > scores[:, None]).sum(axis=1)
    tied = (scores[None, :] == scores[:, None]).sum(axis=1)
    return np.clip((j - higher) / tied, 0, 1)


def overlap(a, b, j):
    return (membership(a, j) * membership(b, j)).sum()


def corrected_overlap(a, b, j):
    chance = j * j / len(a)
    return (overlap(a, b, j) - chance) / (j - chance)


def indices(a, b, top_k):
    d = min(top_k, len(a))
    weights = [sum(membership(scores, j) for j in range(1, d + 1)) for scores in (a, b)]
    union = (membership(a, d) > 0) | (membership(b, d) > 0)
    x, y = (scores[union & ((a != 0) | (b != 0))] for scores in (a, b))
    return {
        "spearman": np.corrcoef(weights)[0, 1] if np.ptp(a) and np.ptp(b) else None,
        "jaccard": np.mean([overlap(a, b, j) / (2 * j - overlap(a, b, j)) for j in range(1, d)]),
        "kuncheva": np.mean([corrected_overlap(a, b, j) for j in range(1, d)]),
        "mard": np.mean(abs(x - y) / ((abs(x) + abs(y)) / 2)) if len(x) else None,
    }
