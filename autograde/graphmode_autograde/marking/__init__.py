"""Grades a course's submissions, and records the results."""
