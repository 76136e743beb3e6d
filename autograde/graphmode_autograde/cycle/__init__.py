"""Creates a course, releases its lessons and collects the work."""
