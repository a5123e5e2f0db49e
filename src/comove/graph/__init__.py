"""Networks of stocks: affinities, the groups in them, and how far to trust those."""
