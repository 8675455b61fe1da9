"""What each column of the page's tables means."""

SCORES = {
    "regulation": "silencing the enhancer measurably lowers the gene's expression",
    "contact": "a Hi-C loop joins the enhancer and the gene's promoter",
}
OF_THE_USER = "From your own file."

_SHARED = {
    "gene": "The gene's symbol.",
    "gene_id": "Its id in the annotation.",
    "gene_type": "Its type in the annotation.",
    "chrom": "The chromosome.",
    "start": "The enhancer's first base, counting from 0 as in BED.",
    "end": "The base after its last.",
    "class": "self-promoter if the enhancer overlaps this gene's promoter, promoter if another's, "
    "else distal. Only distal links were tested.",
    "tss": "Where the gene starts, counting from 0.",
    "strand": "The gene's strand.",
    "distance": "Base pairs between the enhancer and the promoter.",
    "sample": "The sample or condition.",
    "expressed": "The chance that the gene is expressed; 1 or 0 if your RNA lists it.",
    "variant": "The variant's id.",
    "position": "The variant's base, counting from 1.",
    "set": "The credible set, or the variant itself if the file has none.",
    "pip": "The variant's chance of being causal, from your fine-mapping.",
    **{name: f"The chance that {event}." for name, event in SCORES.items()},
    **{f"{name}_call": f"Whether {name} calls the link." for name in SCORES},
}
MEANINGS = {
    "links": _SHARED
    | {
        "difference": "The first condition's score less the second's; with more, their range.",
        "status": "specific if the enhancer differs and the link is called where it is more "
        "active; shared if every condition calls it; else undetermined.",
        "specific_to": "The conditions that a specific link belongs to.",
        "absent_from": "Those in which its enhancer is clearly less active.",
        "log2_change": "The enhancer's activity in the first condition over the second, in log2; "
        "with more, the highest over the lowest.",
        "fdr": "The false discovery rate of that change. Empty without replicates.",
    },
    "genes": _SHARED
    | {
        "links": "The gene's called links in this condition.",
        "gained": "Those that are specific to it.",
        "lost": "The specific links that it lacks.",
        "net": "Gained less lost.",
        "change": "The activity of the gene's promoter and enhancers here against the other "
        "conditions, in log2.",
        "fdr": "The false discovery rate of that change. Empty without replicates.",
        "rna_change": "The same change in your RNA.",
        "drivers": "The enhancers that give most of the change.",
    },
    "enrichment": _SHARED
    | {
        "enrichment": "How many times more PIP lies in the sample's strongest sites than in places "
        "nearby. 1 is chance.",
        "low": "The lower end of its 95% interval.",
        "high": "The upper end.",
        "pip_in_sites": "The PIP of the variants in those sites; without PIPs, their number.",
        "pip_by_chance": "The same for places nearby.",
        "variants": "How many variants lie in those sites.",
        "sites": "How many sites each sample brought. It is the same for all.",
    },
    "sets": _SHARED
    | {
        "rank": "The gene's place in its set; 1 is best.",
        "support": "The share of the set's PIP that points to this gene.",
        "basis": "promoter if its main variant lies in the gene's promoter, enhancer if a called "
        "link joins a variant to it, else position alone.",
        "variant": "The variant that gives it most support.",
        "distance": "Base pairs from that variant to the gene; 0 inside it.",
        "sample": "The sample with its best link.",
        "linked_in": "The samples that call a link from the set to it.",
        "linked_pip": "The summed PIP of the variants so linked.",
    },
    "variants": _SHARED
    | {
        "status": "linked if the variant's enhancer has a called link to this gene; else why not.",
        "rank": "The gene's place among the enhancer's genes.",
        "nearest_enhancer": "The sample's enhancer nearest to the variant, counting from 1.",
        "enhancer_distance": "Base pairs to it; 0 inside it.",
        "nearest_gene": "The gene whose body is nearest.",
        "gene_distance": "Base pairs to it; 0 inside it.",
        "in_promoter": "Whether the variant lies in a gene's promoter.",
        "in_gene": "Whether it lies in a gene.",
    },
}
