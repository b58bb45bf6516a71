"""Bytes to arrays and records. No I/O, no pandas, no xarray."""
