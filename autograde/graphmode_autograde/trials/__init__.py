"""Generated classes: the demo and the benchmark."""
