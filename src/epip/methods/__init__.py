"""The methods that score pairs, behind one protocol, and the models that they make."""
