"""Side-by-side timings and quality tables. Run ``python -m bench`` from the checkout."""
