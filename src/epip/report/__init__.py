"""Plots and the HTML page. They draw tables; the workflows compute them."""
