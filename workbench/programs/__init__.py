"""Shader programs: their instructions in one scalar form, questions about them, and an executor."""
