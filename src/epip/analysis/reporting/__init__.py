"""What the HTML report holds."""
