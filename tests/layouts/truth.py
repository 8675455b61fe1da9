"""The peaks and genes that every layout is a way of writing."""

PEAKS = [("chr1", 1000 * i, 1000 * i + 300 + i, 2.5 + 7 * i % 11) for i in range(1, 13)]
GENES = [("chr1", 900 * i, 2000 * i, f"G{i}", 0, "+-"[i % 2]) for i in range(1, 13)]
