"""What every layer needs: the two games, name patterns and places on disk."""
