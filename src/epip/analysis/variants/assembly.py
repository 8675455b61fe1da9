"""Read variants, and make sure that they lie on the assembly of the peaks."""

from dataclasses import replace

import polars as pl

from epip.dataset.dataset import Dataset
from epip.errors import EpipError, input_error
from epip.genome.assemblies import Assembly, standard_name
from epip.genome.built_in import HUMAN
from epip.genome.lift import lift
from epip.genome.recognition import assembly_of_sizes, assembly_of_variants
from epip.intervals.overlaps import PLACE
from epip.io.formats.chain import read_chain
from epip.io.formats.variant_places import Stated, assembly_named
from epip.io.formats.variants import Variants, read_variants
from epip.io.source import Source
from epip.progress import Journal
from epip.samples.checks import check_regions

_LEAST_MATCH = 0.95
_BY_POSITIONS = "its positions are those of known variants on"


def checked_variants(
    dataset: Dataset, journal: Journal, said: str | None = None
) -> Variants | None:
    """The dataset's file `variants`, lifted by its `chain`. `said` is its assembly, if given."""
    source, chain_file = dataset.file("variants"), dataset.file("chain")
    if source is None:
        if said or chain_file:
            raise EpipError("`variants_assembly` and `chain` are for variants, and there are none.")
        return None
    reference = dataset.reference
    ours = reference.assembly_name
    said = said and (assembly_named(said) or standard_name(said))
    chain = None if chain_file is None else read_chain(chain_file)
    wanted = ours if chain is None else assembly_of_sizes(_sizes(chain, "chrom", "from_size"))
    found = read_variants(source, said or wanted)
    journal.read(source)
    rows = found.rows
    if "chr23" not in reference.promoters_by_chromosome:  # PLINK's name for human chrX.
        rows = rows.with_columns(pl.col("chrom").replace("chr23", "chrX"))
    found = replace(found, rows=rows.with_row_index("number"))
    seen = None
    if dataset.inputs.assembly_check and (wanted or chain is not None):
        seen = assembly_of_variants(rows.select(PLACE).drop_nulls())
    theirs = _assembly(source, found, said, seen)
    if theirs and wanted and theirs.assembly != wanted:
        problem = f"{theirs.by} {theirs.assembly}, but " + (
            f"the other files are on {wanted}"
            if chain is None
            else f"{chain_file} lifts from {wanted}"
        )
        remedy = f"Lift them with `chain`, from {theirs.assembly} to {ours or 'the peaks'}"
        if theirs.assembly == ours:
            remedy = "Leave out `chain`"
        if seen is None and not said:
            remedy += f"; if they are on {wanted} after all, say so with `variants_assembly`"
        raise input_error(source, problem, remedy)
    if theirs:
        journal.note(f"{source}: {theirs.by} {theirs.assembly}")
    elif wanted in HUMAN:
        journal.warn(
            f"{source} does not show its assembly, so it is taken to be on {wanted}. If it is not, "
            "give `variants_assembly` and `chain`"
        )
    if chain is not None and chain_file is not None:
        if reference.assembly is not None:
            _check_target(chain_file, chain, reference.assembly)
        found = _lifted(source, found, chain, journal)
    elif reference.assembly is not None and not said:
        reference.assembly.check_sizes(source, found.sizes)
    if found.rows["chrom"].count():
        check_regions(source, found.rows.select(PLACE).drop_nulls(), reference)
    return found


def _assembly(source: Source, found: Variants, said: str | None, seen: str | None) -> Stated | None:
    """Positions go before what a file says, which lifting leaves as it was."""
    if said and seen and said != seen:
        problem = f"`variants_assembly` is {said}, but {_BY_POSITIONS} {seen}"
        raise input_error(
            source, problem, "Correct it or, if you are sure, give `assembly_check=False`"
        )
    if seen:
        return Stated(seen, _BY_POSITIONS)
    if said:
        return Stated(said, "`variants_assembly` says")
    by_sizes = assembly_of_sizes(found.sizes)
    return Stated(by_sizes, "its header says") if by_sizes else found.stated


def _sizes(chain: pl.DataFrame, chrom: str, size: str) -> dict[str, int]:
    return dict(chain.select(chrom, size).unique().rows())


def _check_target(source: Source, chain: pl.DataFrame, assembly: Assembly) -> None:
    sizes = _sizes(chain, "to_chrom", "to_size")
    if (target := assembly_of_sizes(sizes)) and assembly.differing(sizes):
        problem = f"it lifts to {target}, but the other files are on {assembly.name}"
        raise input_error(source, problem, f"Give the chain that ends on {assembly.name}")


def _lifted(source: Source, found: Variants, chain: pl.DataFrame, journal: Journal) -> Variants:
    """One that cannot be lifted is left without a position."""
    placed = found.rows.select("number", *PLACE).drop_nulls()
    moved = lift(placed, chain, _LEAST_MATCH)
    if moved.is_empty():
        raise input_error(
            source, "`chain` lifts none of its variants", "Check the chain's direction"
        )
    if lost := len(placed) - len(moved):
        journal.warn(f"{lost:,} of {len(placed):,} variants cannot be lifted, and have no position")
    journal.note(f"lifted {len(moved):,} variants")
    places = moved.select(*PLACE, number=placed["number"].gather(moved["row"]))
    rows = found.rows.drop(PLACE).join(places, on="number", how="left", maintain_order="left")
    return replace(found, rows=rows.select(found.rows.columns))
