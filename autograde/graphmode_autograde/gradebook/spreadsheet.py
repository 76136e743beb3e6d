"""Keeps text from becoming a formula when a CSV file is opened in a spreadsheet."""

_STARTS_A_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def spreadsheet_text(text: str) -> str:
    """`text` with a leading apostrophe where a spreadsheet would compute it."""
    risky = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_STARTS_A_FORMULA)
    return f"'{text}" if risky else text
