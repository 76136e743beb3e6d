"""What runs in the grader's child processes."""
