"""Figures and the HTML page. They draw tables that are computed elsewhere."""
