"""Starts JupyterLab for a student, and tests that it can run the course."""
