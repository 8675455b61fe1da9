"""Features that act by rule: whether the site is open, and the sample's own RNA, loops and map.

No learner is shown them. Screens test only open sites, and loops and maps give the labels.
"""

import numpy as np

from epip.arrays import Floats
from epip.methods.boosted.features.block import Block
from epip.methods.boosted.features.declaration import RAISES, Feature, Group
from epip.methods.boosted.features.genes import of_genes
from epip.methods.boosted.features.inputs import ACTIVITY

# An anchor is often called a bin away from the site that makes the loop.
_LOOP_SLACK = 2_500
# Nearer pairs touch whether or not a loop is called.
_SHORTEST_LOOP = 25_000


def _in_loop(block: Block) -> Floats:
    loops, pairs = block.tracks.measured.loops, block.pairs
    these, those = (
        spans.padded(_LOOP_SLACK) for spans in (pairs.enhancer_spans, pairs.promoter_spans)
    )
    joined = (
        None
        if loops is None
        else loops.joins(pairs.chrom, these, those, pairs.enhancer, pairs.promoter)
    )
    if joined is None:
        return np.full(len(pairs), np.nan)
    return np.where(block.separation < _SHORTEST_LOOP, np.nan, joined)


def _enrichment(block: Block) -> Floats:
    if (contacts := block.tracks.measured.contacts) is None:
        return np.full(len(block.pairs), np.nan)
    ends = block.sites[block.enhancer], block.sites[block.promoter]
    return contacts.log_enrichment(block.pairs.chrom, *ends)


def _at_peak(block: Block) -> Floats:
    found = block.tracks.has_peak(block.pairs.enhancer_spans)
    return found.astype(np.float32).take(block.enhancer)


AT_PEAK = Feature("at_peak_E", ACTIVITY, Group.ENHANCER_ACTIVITY, _at_peak, RAISES)
HAS_RNA = Feature(
    "has_rna_P", (), Group.GENE_EXPRESSION, lambda b: of_genes(b, b.tracks.measured.has_rna)
)
IN_LOOP = Feature("in_own_loop", (), Group.MEASURED_CONTACT, _in_loop, RAISES)
ENRICHMENT = Feature("own_contact_enrichment", (), Group.MEASURED_CONTACT, _enrichment, RAISES)
BY_ROLE = {"expression": HAS_RNA, "loops": IN_LOOP, "contacts": ENRICHMENT}
