"""The student's files: their lessons, check results and updates."""
