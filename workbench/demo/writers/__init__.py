"""Writers of the games' formats, used only to make synthetic data."""
