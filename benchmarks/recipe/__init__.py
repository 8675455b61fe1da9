"""How the shipped models are made. The accuracy benchmark runs the same recipes in each fold."""
