"""Hands work in, and fetches the feedback on it."""
