"""What pipelines write is read by its layout or its headings, and no column is guessed."""
