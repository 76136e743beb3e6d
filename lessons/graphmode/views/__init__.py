"""Renders verdicts, progress, receipts and feedback."""
