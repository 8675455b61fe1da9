"""What each context feature is evidence of, and which way it must push a regulation score."""

import re

# The first pattern that fits a feature names its evidence; the last fits all.
EVIDENCE = {
    "closeness": r"separation",
    "ctcf_and_insulation": r"(ctcf|cohesin|loop|closeness)_.*",
    "activity_by_closeness": r"activity_by_contact.*",
    "share_among_genes": r"(gene_(share|nearness)|rival_promoters|promoters_(?!5kb_P)).*",
    "share_among_enhancers": r"(\w+_share|rival_activity|enhancers_25kb_P).*",
    "enhancer_activity": r"\w+_(0\.\d|[1-5])kb_E",
    "promoter_activity": r"\w+_(0\.\d|[1-5])kb_P|gene_body_P",
    "surrounding_chromatin": r".*",
}
_RAISES = re.compile(
    r"(closeness|activity_by_contact|\w+_share|gene_nearness|loop_|ctcf_(facing|convergent)).*"
    r"|(activity_(0.5|5)|open_0.4|H3K27ac_1)kb_E"
)
_LOWERS = re.compile(
    r"separation|(promoters|ctcf|ctcf_bound|activity)_between|rival_activity.*"
    r"|ctcf_(rivals|strongest_rival|boundary).*"
)


def evidence(feature: str) -> str:
    return next(name for name, pattern in EVIDENCE.items() if re.fullmatch(pattern, feature))


def direction(feature: str) -> int:
    """1 if more of the feature may only raise the score, -1 if only lower it, else 0."""
    return bool(_RAISES.fullmatch(feature)) - bool(_LOWERS.fullmatch(feature))
