"""Walk-forward refits, with ids that last from one window to the next."""
