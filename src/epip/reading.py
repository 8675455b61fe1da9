"""What a reader made of a file, for the run's notes and its provenance."""

from dataclasses import dataclass, field

FROM_0, FROM_1 = "from 0", "from 1"
_LINES_NAMED = 3


@dataclass
class Reading:
    format: str | None = None
    signal: str | None = None
    """The column that gave it."""
    coordinates: str | None = None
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
        return {name: fact for name, fact in facts.items() if fact is not None}

    def describe(self) -> str:
        signal = f"; signal: {self.signal}" if self.signal else ""
        counted = f"; coordinates count {self.coordinates}" if self.coordinates else ""
        return f"read as {self.format or 'a table'}{signal}{counted}"

    def oddities(self, unit: str) -> list[str]:
        return [
            f"{count:,} {'row' if count == 1 else 'rows'} {what} ({unit} "
            + ", ".join(map(str, lines))
            + " and others" * (count > len(lines))
            + ")"
            for what, (count, lines) in self.odd_rows.items()
        ]
