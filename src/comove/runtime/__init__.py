"""What every layer needs from the process: threads, memory, progress and argument checks."""
