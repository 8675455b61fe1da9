"""What a reader made of a file, for the run's notes and its provenance."""

from dataclasses import dataclass, field

from epip.errors import some

FROM_0, FROM_1 = "from 0", "from 1"
_LINES_NAMED = 3
_HEADINGS_NAMED = 12


@dataclass
class Reading:
    format: str | None = None
    signal: str | None = None
    """The column that gave it."""
    scale: str | None = None
    coordinates: str | None = None
    unused: tuple[str, ...] = ()
    """The headings of the columns that play no part."""
    doubt: str | None = None
    """Something that the file has, and that the user should know of."""
    odd_rows: dict[str, tuple[int, list[int]]] = field(default_factory=dict)
    """By what was odd and what was done: how many rows, and where the first are."""

    def count_odd(self, what: str, count: int, lines: list[int]) -> None:
        before, first = self.odd_rows.get(what, (0, []))
        self.odd_rows[what] = (before + count, (first + lines)[:_LINES_NAMED])

    def become(self, other: "Reading") -> None:
        """For a file that was not read again, because its content was kept."""
        vars(self).update(vars(other))

    def facts(self) -> dict[str, str]:
        facts = {"format": self.format, "signal": self.signal, "coordinates": self.coordinates}
        facts |= {"scale": self.scale, "unused": ", ".join(self.unused) or None}
        return {name: fact for name, fact in facts.items() if fact is not None}

    def describe(self) -> str:
        signal = f"; signal: {self.signal}" if self.signal else ""
        signal += f", as {self.scale}" if self.scale else ""
        counted = f"; coordinates count {self.coordinates}" if self.coordinates else ""
        unused = f"; unused: {some(self.unused, _HEADINGS_NAMED)}" if self.unused else ""
        return f"read as {self.format or 'a table'}{signal}{counted}{unused}"

    def oddities(self, unit: str) -> list[str]:
        return [*filter(None, [self.doubt])] + [
            f"{count:,} {'row' if count == 1 else 'rows'} {what} ({unit} "
            + ", ".join(map(str, lines))
            + " and others" * (count > len(lines))
            + ")"
            for what, (count, lines) in self.odd_rows.items()
        ]
