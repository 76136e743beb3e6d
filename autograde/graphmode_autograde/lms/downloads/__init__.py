"""Collects submissions from an LMS's download."""
