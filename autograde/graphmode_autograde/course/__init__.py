"""A course's folder on disk."""
