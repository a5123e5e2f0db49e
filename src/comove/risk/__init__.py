"""The factor model: lasting factors, their volatilities, a covariance, and a book's risk."""
