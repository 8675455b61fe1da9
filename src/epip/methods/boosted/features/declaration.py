"""What there is to know about a feature, said in one place."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto

import numpy as np

from epip.arrays import Floats
from epip.methods.boosted.features.block import AtEnds, Block, once
from epip.methods.boosted.features.inputs import Needs


class Group(StrEnum):
    """The kinds of evidence by which a score is explained."""

    CLOSENESS = auto()
    CTCF_AND_INSULATION = auto()
    ACTIVITY_BY_CLOSENESS = auto()
    SHARE_AMONG_GENES = auto()
    SHARE_AMONG_ENHANCERS = auto()
    ENHANCER_ACTIVITY = auto()
    PROMOTER_ACTIVITY = auto()
    SURROUNDING_CHROMATIN = auto()
    GENE_IN_OTHER_TISSUES = auto()
    GENE_EXPRESSION = auto()
    MEASURED_CONTACT = auto()


class Direction(IntEnum):
    """What more of a feature may do to the score of a monotone forest."""

    LOWERS = -1
    EITHER = 0
    RAISES = 1


LOWERS, EITHER, RAISES = Direction
OWN_ACTIVITY = (Group.ENHANCER_ACTIVITY, Group.PROMOTER_ACTIVITY)


@dataclass(frozen=True)
class Feature:
    name: str
    needs: Needs
    group: Group
    compute: Callable[[Block], Floats]
    direction: Direction = EITHER


def at_ends(
    stem: str,
    needs: Needs,
    group: Group | tuple[Group, Group],
    compute: Callable[[Block], AtEnds],
    direction: Direction | tuple[Direction, Direction] = EITHER,
) -> list[Feature]:
    """`<stem>_E` at the enhancer and `<stem>_P` at the promoter."""
    both = once(compute)
    groups = group if isinstance(group, tuple) else (group, group)
    directions = direction if isinstance(direction, tuple) else (direction, direction)
    return [
        Feature(f"{stem}_E", needs, groups[0], lambda block: both(block)[0], directions[0]),
        Feature(f"{stem}_P", needs, groups[1], lambda block: both(block)[1], directions[1]),
    ]


def weaker(values: AtEnds) -> Floats:
    return np.asarray(np.minimum(*values))


def product(values: AtEnds) -> Floats:
    return values[0] * values[1]


def kb(length: int) -> str:
    return f"{length / 1000:g}kb"
