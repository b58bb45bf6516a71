"""What a notebook holds: a data set, its manifest, and an analysis's claims."""
