"""Formulas and fits, as plain vectorised functions."""
