"""What goes to an LMS: filled gradebooks, feedback and autograders."""
