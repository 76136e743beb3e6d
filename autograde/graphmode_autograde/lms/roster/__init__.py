"""The course's people, and their ids in an LMS."""
