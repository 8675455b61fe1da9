"""The one reader of tables, whether they come as text, workbooks or frames."""
