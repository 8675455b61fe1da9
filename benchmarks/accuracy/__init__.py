"""The tables of docs/accuracy.md. Every score comes from `epip.predict`."""
