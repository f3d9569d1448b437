"""Codes at two bits a cell, for large tables of few values such as genotypes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vimstab.jit import inlined, kernel, read_only

#: A word has the low bits of 32 samples' cells, then their high bits. A cache line has 8 words.
WORD_SAMPLES, LINE_WORDS = 32, 8
#: A recoding has two bits for each of the four stored cells: its code. This one changes nothing.
SAME_CODES = 0b11100100


@dataclass(frozen=True, eq=False)
class PackedCodes:
    """Indexed as an array of uint8, a feature a row, would be. Only what is asked is unpacked."""

    #: int64, a stored feature a row.
    words: np.ndarray
    #: Per feature, its row of `words` << 8 | its recoding. So neither choosing features nor
    #: filling gaps copies a cell.
    keys: np.ndarray
    n_samples: int

    dtype = np.dtype(np.uint8)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.keys), self.n_samples

    @property
    def nbytes(self) -> int:
        return self.words.nbytes + self.keys.nbytes

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[feature] for feature in range(len(self)))

    def __getitem__(self, index: Any) -> np.ndarray:
        features, *samples = index if isinstance(index, tuple) else (index,)
        keys = np.asarray(self.keys[features])
        codes = np.empty((keys.size, self.words.shape[1] * WORD_SAMPLES), np.uint8)
        _unpack(self.words, keys.flatten(), codes)
        codes = np.ascontiguousarray(codes[:, : self.n_samples])
        if not samples:
            return codes.reshape(*keys.shape, self.n_samples)
        rows = (
            slice(None) if isinstance(features, slice) else np.arange(keys.size).reshape(keys.shape)
        )
        return codes[rows, *samples]

    def take(self, features: np.ndarray) -> PackedCodes:
        return replace(self, keys=self.keys[features])

    def recodings(self) -> np.ndarray:
        """Per feature, the code of each of the four stored cells."""
        return self.keys[:, None] >> np.arange(0, 8, 2) & 3

    def recoded(self, recodings: np.ndarray) -> PackedCodes:
        return replace(self, keys=self.keys & ~0xFF | recodings @ 4 ** np.arange(4))

    def count_codes(self, rows: np.ndarray) -> np.ndarray:
        """Per feature, how many of these distinct rows have each code from 0 to 3."""
        chosen = np.zeros((1, self.n_samples), np.uint8)
        chosen[0, rows] = 1
        return _count(read_only(self.words), read_only(self.keys), pack(chosen)[0], len(rows))


def new_words(n_features: int, n_samples: int) -> np.ndarray:
    """Zeros, with each feature starting a cache line."""
    width = -(-n_samples // (WORD_SAMPLES * LINE_WORDS)) * LINE_WORDS
    words = np.zeros(n_features * width + LINE_WORDS, np.int64)
    return words[-words.ctypes.data // 8 % LINE_WORDS :][: n_features * width].reshape(-1, width)


def pack(cells: np.ndarray) -> np.ndarray:
    """The words of whole numbers from 0 to 3, a feature a row."""
    words = new_words(*cells.shape)
    plane = np.zeros((len(cells), 4 * words.shape[1]), np.uint8)
    for bit in range(2):
        plane[:, : -(-cells.shape[1] // 8)] = np.packbits(cells & 1 + bit, 1, "little")
        words.view(np.uint32)[:, bit::2] = plane.view(np.uint32)
    return words


def as_stored(words: np.ndarray, n_samples: int) -> PackedCodes:
    return PackedCodes(words, np.arange(len(words)) << 8 | SAME_CODES, n_samples)


@kernel
def _unpack(words: np.ndarray, keys: np.ndarray, codes: np.ndarray) -> None:
    # Spreading a byte's bits over a word's bytes unpacks eight cells at once.
    spread = np.zeros(256, np.int64)
    for byte in range(256):
        spread[byte] = spread[byte >> 1] << 8 | byte & 1
    for feature in range(len(keys)):
        stored, eights = words[keys[feature] >> 8], codes[feature].view(np.int64)
        for at in range(len(stored)):
            low, high = stored[at], stored[at] >> 32
            first = second = 0
            for cell in range(4):
                holders = (low if cell & 1 else ~low) & (high if cell & 2 else ~high)
                first |= holders & -(keys[feature] >> 2 * cell & 1)
                second |= holders & -(keys[feature] >> 2 * cell + 1 & 1)
            for part in range(4):
                eights[4 * at + part] = (
                    spread[first >> 8 * part & 255] | spread[second >> 8 * part & 255] << 1
                )


@kernel
def _count(words: np.ndarray, keys: np.ndarray, mask: np.ndarray, n_rows: int) -> np.ndarray:
    counts = np.zeros((len(keys), 4), np.int64)
    for feature, key in enumerate(keys):
        stored, lows, highs, both = words[key >> 8], 0, 0, 0
        for at in range(len(mask)):
            low, high = stored[at] & mask[at], stored[at] >> WORD_SAMPLES & mask[at]
            lows += _ones(low)
            highs += _ones(high)
            both += _ones(low & high)
        for cell, count in enumerate(
            (n_rows - lows - highs + both, lows - both, highs - both, both)
        ):
            counts[feature, key >> 2 * cell & 3] += count
    return counts


@inlined
def _ones(bits: int) -> int:
    """Among the low 32 bits."""
    bits -= bits >> 1 & 0x55555555
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333)
    return (bits + (bits >> 4) & 0x0F0F0F0F) * 0x01010101 >> 24 & 0xFF
