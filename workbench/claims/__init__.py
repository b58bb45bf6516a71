"""Verdicts and confidence, derived from a check and its evidence. No I/O."""
