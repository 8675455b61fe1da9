"""What each context feature is evidence of, and which way it must push a regulation score."""

import re

_EVIDENCE = (
    (r"separation", "distance"),
    (r"(ctcf|cohesin|loop|closeness)_.*", "CTCF and insulation"),
    (r"activity_by_contact.*", "activity x closeness"),
    (r"(\w+_share|rival_activity|enhancers_25kb_P)(_insulated)?", "competition among enhancers"),
    (r"(gene|rival|promoters)_.*", "competition among genes"),
    (r"\w+_(0\.\d|[1-5])kb_E", "enhancer activity"),
    (r"\w+_(0\.\d|[1-5])kb_P", "promoter activity"),
)
_RAISES = re.compile(
    r"(closeness|activity_by_contact|\w+_share|gene_nearness|loop_|ctcf_(facing|convergent)).*"
    r"|(activity_(0.5|5)|open_0.4|H3K27ac_1)kb_E"
)
_LOWERS = re.compile(
    r"separation|(promoters|ctcf|ctcf_bound|activity)_between|rival_activity.*"
    r"|ctcf_(rivals|strongest_rival|boundary).*"
)


def evidence(feature: str) -> str:
    if feature.startswith("gene_share"):
        return "competition among genes"
    found = (name for pattern, name in _EVIDENCE if re.fullmatch(pattern, feature))
    return next(found, "surrounding chromatin")


def direction(feature: str) -> int:
    """1 if more of the feature may only raise the score, -1 if only lower it, else 0."""
    return bool(_RAISES.fullmatch(feature)) - bool(_LOWERS.fullmatch(feature))
