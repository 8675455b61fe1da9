"""The inner loops that evaluate a forest. They check nothing: `Forest` has.

Rows are taken a tile at a time, feature by feature, so that no loop branches on the data.
A small tree is *replayed*: every split, in order, moves the rows that are in its leaf and exceed
its threshold to a new leaf. That is a compare and a blend, eight or more rows to an instruction.
A large tree is *walked* a level at a time, with leaves that point to themselves.
"""

from typing import NamedTuple

import numpy as np

from epip.arrays import Floats, Ints
from epip.compiled import compiled

_TILE = 256
_UNROLL = 4
# One level of a walk costs about as much as this many replayed splits.
_SPLITS_PER_LEVEL = 10


class Plan(NamedTuple):
    roots: Ints
    depth: Ints
    """For each tree; 0 for one that is replayed."""
    first_split: Ints
    split_feature: Ints
    split_threshold: Floats
    split_from: Ints
    split_to: Ints
    leaf_value: Floats
    """By a replayed leaf's number, which is that of the topmost node that it descends left from."""
    feature: Ints
    threshold: Floats
    child: Ints
    value: Floats


def plan(roots: Ints, feature: Ints, threshold: Floats, child: Ints, value: Floats) -> Plan:
    is_leaf, nodes = feature < 0, np.arange(len(feature))
    tree = np.searchsorted(roots, nodes, "right") - 1
    level, number = _levels_and_numbers(feature, child)
    depth = np.maximum.reduceat(level, roots)
    splits = np.bincount(tree[~is_leaf], minlength=len(roots))
    replayed = splits <= _SPLITS_PER_LEVEL * depth
    padded = np.where(replayed, -(-splits // _UNROLL) * _UNROLL, 0)
    first_split = np.concatenate([[0], np.cumsum(padded)])
    inner = np.flatnonzero(~is_leaf & replayed[tree])
    slots = (
        first_split[tree[inner]] + np.arange(len(inner)) - np.searchsorted(tree[inner], tree[inner])
    )

    def spread(values: Ints | Floats, padding: int, dtype: type) -> np.ndarray:
        array: np.ndarray = np.full(first_split[-1], padding, dtype)
        array[slots] = values
        return array

    leaf_value = np.zeros(len(feature))
    leaf_value[number[is_leaf]] = value[is_leaf]
    return Plan(
        roots.astype(np.int32),
        np.where(replayed, 0, depth),
        first_split,
        spread(feature[inner], 0, np.uint32),
        spread(threshold[inner], 0, np.float32),
        spread(number[inner], -1, np.int32),
        spread(child[inner] + 1, 0, np.int32),
        leaf_value,
        np.where(is_leaf, 0, feature * _TILE).astype(np.uint32),
        np.where(is_leaf, np.inf, threshold).astype(np.float32),
        np.where(is_leaf, nodes, child).astype(np.uint32),
        value.copy(),
    )


@compiled
def _levels_and_numbers(feature: Ints, child: Ints) -> tuple[Ints, Ints]:
    level, number = np.zeros(len(feature), np.int64), np.arange(len(feature))
    for node in range(len(feature)):
        if feature[node] >= 0:
            level[child[node] : child[node] + 2] = level[node] + 1
            number[child[node]] = number[node]
    return level, number


@compiled
def evaluate(plan: Plan, values: Floats, rows: Ints, output: Floats, first: int, stop: int) -> None:
    """Fill `output[first:stop]`."""
    tile = np.zeros((max(len(rows), 1), _TILE), np.float32)
    at = np.zeros(_TILE, np.int32)
    total = np.zeros(_TILE)
    for start in range(first, stop, _TILE):
        count = min(_TILE, stop - start)
        for feature in range(len(rows)):
            source, target = values[rows[feature], start:], tile[feature]
            for i in range(count):
                target[i] = source[i]
        total[:] = 0
        for tree in range(len(plan.roots)):
            at[:] = plan.roots[tree]
            if plan.depth[tree]:
                _walk(plan, plan.depth[tree], tile.reshape(-1), at)
                leaves = plan.value
            else:
                _replay(plan, plan.first_split[tree], plan.first_split[tree + 1], tile, at)
                leaves = plan.leaf_value
            for i in range(_TILE):
                total[i] += leaves[np.uint32(at[i])]
        output[start : start + count] = total[:count]


@compiled
def _replay(plan: Plan, first: int, stop: int, tile: Floats, at: Ints) -> None:
    feature, threshold = plan.split_feature, plan.split_threshold
    origin, goal = plan.split_from, plan.split_to
    for s in range(first, stop, _UNROLL):
        f0, f1, f2, f3 = feature[s], feature[s + 1], feature[s + 2], feature[s + 3]
        t0, t1, t2, t3 = threshold[s], threshold[s + 1], threshold[s + 2], threshold[s + 3]
        a0, a1, a2, a3 = origin[s], origin[s + 1], origin[s + 2], origin[s + 3]
        b0, b1, b2, b3 = goal[s], goal[s + 1], goal[s + 2], goal[s + 3]
        for i in range(len(at)):
            leaf = at[i]
            leaf = b0 if (leaf == a0) & (tile[f0, i] > t0) else leaf
            leaf = b1 if (leaf == a1) & (tile[f1, i] > t1) else leaf
            leaf = b2 if (leaf == a2) & (tile[f2, i] > t2) else leaf
            at[i] = b3 if (leaf == a3) & (tile[f3, i] > t3) else leaf


@compiled
def _walk(plan: Plan, depth: int, tile: Floats, at: Ints) -> None:
    feature, threshold, child = plan.feature, plan.threshold, plan.child
    for _ in range(depth):
        for i in range(_TILE):
            node = np.uint32(at[i])
            at[i] = child[node] + (tile[np.uint64(feature[node] + np.uint32(i))] > threshold[node])


@compiled
def attribute(
    roots: Ints,
    feature: Ints,
    threshold: Floats,
    child: Ints,
    value: Floats,
    values: Floats,
    moved: Floats,
) -> None:
    """Credit each step of each path to the feature that was tested."""
    for column in range(values.shape[1]):
        for root in roots:
            node = np.int64(root)
            while feature[node] >= 0:
                after = np.int64(child[node]) + (values[feature[node], column] > threshold[node])
                moved[feature[node], column] += value[after] - value[node]
                node = after
