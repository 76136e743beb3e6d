"""Turns a sheet of an .xlsx, .xls or .ods workbook into the CSV text that it would be saved as."""

import csv
import io
from datetime import datetime, timedelta

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from graphmode.base.errors import GraphmodeError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_MAX_CELLS = 2_000_000


def sheet_as_csv(name: str, data: bytes) -> tuple[str, list[str]]:
    """The first visible sheet that holds a table, and a remark if others have content too."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        sheets = [sheet for each in shown if (sheet := book.get_sheet_by_name(each.name)).end]
    except CalamineError as error:
        raise GraphmodeError(
            f"{name} cannot be opened as an .xlsx, .xls or .ods workbook ({error}). Open it in a "
            "spreadsheet, save it as 'CSV UTF-8', and give that file."
        ) from None
    if not sheets:
        return "", []
    sheet = min(sheets, key=lambda each: min(each.height, each.width) < 2)
    if (sheet.total_height + 1) * (sheet.total_width + 1) > _MAX_CELLS:
        raise GraphmodeError(
            f"{name} spans over {_MAX_CELLS:,} cells, too many for a class list. Delete what lies "
            "far below or beside the table."
        )
    text = io.StringIO()
    csv.writer(text).writerows(map(_text, row) for row in sheet.to_python(skip_empty_area=False))
    others = ", ".join(repr(each.name) for each in sheets if each is not sheet)
    remark = f"of {name}, only the sheet {sheet.name!r} was read, and not {others}"
    # Without the mark, Excel would misread a filled copy.
    return f"\ufeff{text.getvalue()}", [remark] if others else []


def _text(value: object) -> str:
    if isinstance(value, datetime):
        # Times are stored as fractions of a day, and 17:00:00.001 would be late.
        return f"{value + timedelta(seconds=0.5):%Y-%m-%d %H:%M:%S}"
    return f"{value:.15g}" if isinstance(value, float) else str(value)
