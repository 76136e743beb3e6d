"""Reads a notebook, and finds its answers. Imports no TensorFlow."""
