"""What every command starts and ends with: inputs, samples, models, workers and results."""
