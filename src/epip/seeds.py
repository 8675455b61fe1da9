"""Random numbers that follow from what they are for, not from the order in which work ran."""

import hashlib

import numpy as np


def seed_for(*key: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:4], "little") >> 1


def random_for(*key: object) -> np.random.Generator:
    return np.random.default_rng(seed_for(*key))
