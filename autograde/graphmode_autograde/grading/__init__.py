"""Grades one submission. It knows no course."""
