"""Reading, downloading, cleaning and simulating prices."""
