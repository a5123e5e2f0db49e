"""What each kernel and its twin share: signatures, argument checks and result types."""
