"""Figures. Each function returns a matplotlib figure."""
