"""Runs notebooks through papermill, and knows which results are stale."""
