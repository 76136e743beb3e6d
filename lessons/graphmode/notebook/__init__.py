"""The calls that a lesson makes."""
