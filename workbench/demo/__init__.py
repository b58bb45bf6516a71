"""Small synthetic games and frames, in the real formats."""
