"""The default method: boosted trees on features of the chromatin around a pair."""
