"""Foundations: errors, stored files, the environment, and TensorFlow itself."""
