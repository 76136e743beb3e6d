"""Parsers for what an LMS or a spreadsheet writes. They know no course."""
