"""Joins between files and frames that several analyses share."""
