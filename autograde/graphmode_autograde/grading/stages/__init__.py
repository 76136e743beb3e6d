"""The grader's pipeline: locate, repair, run, judge, score."""
