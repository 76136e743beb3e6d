"""Times as instructors type them and as nbgrader stores them. Ours always carry a time zone."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser

from graphmode.base.errors import GraphmodeError
from graphmode_autograde.files import TIMESTAMP_FILE

_ZONE_AT_END = re.compile(r"(.*\S)\s+([A-Za-z][\w/+-]*)")
_SPELT_OUT = re.compile(r".*[A-Za-z]{3}[^:]*\b\d{4}\b[^:]*\d:\d\d(:\d\d)? ?([AaPp][Mm])?")
# nbgrader writes the zone as an abbreviation, and these have no entry in the zone database.
_ABBREVIATIONS = {
    "Z": 0,
    "UTC": 0,
    "EDT": -4,
    "CDT": -5,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CEST": 2,
    "EEST": 3,
}


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError, TypeError):
        raise GraphmodeError(
            f"{name!r} is not a time zone. Give a name such as UTC or America/New_York."
        ) from None


def read_time(text: str, zone: tzinfo, day_ends: time | None = None) -> datetime | None:
    """The moment in UTC, or None where the text leaves a doubt. Every date is read here.

    `zone` holds unless the text names one. A date alone counts only with `day_ends`.
    """
    when = text.strip()
    try:
        if (named := _ZONE_AT_END.fullmatch(when)) and named[2].lower() not in ("am", "pm"):
            when, zone = named[1], _named_zone(named[2])
        if _SPELT_OUT.fullmatch(when):
            moment = parser.parse(when)
        elif re.search(r"\d[T ]+\d", when):
            moment = datetime.fromisoformat(re.sub(r"\s+(?=[+-]\d)", "", when))
        elif day_ends is not None:
            moment = datetime.combine(date.fromisoformat(when), day_ends)
        else:
            return None
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError, GraphmodeError):
        return None


def parse_when(text: str, zone: tzinfo) -> datetime:
    """A deadline as typed. A date alone means the end of that day."""
    if moment := read_time(text, zone, time(23, 59, 59)):
        return moment
    raise GraphmodeError(
        f"{text!r} is not a time that can be read. Write it as 2027-03-01, "
        "'2027-03-01 17:00', '2027-03-01 17:00 Europe/Paris' or 2027-03-01T17:00+01:00."
    )


def parse_timestamp(text: str) -> datetime | None:
    """A time as nbgrader's exchange writes it, or None when it is garbled."""
    return read_time(text, UTC, time())


def _named_zone(name: str) -> tzinfo:
    if name.upper() in _ABBREVIATIONS:
        return timezone(timedelta(hours=_ABBREVIATIONS[name.upper()]))
    return time_zone(name)


def read_timestamp(folder: Path) -> datetime | None:
    """When the submission in `folder` was handed in, if that is known."""
    path = folder / TIMESTAMP_FILE
    if not path.is_file():
        return None
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return parse_timestamp(file.read(100))
    except OSError:
        return None


def timestamp_text(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC"


def show_time(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M %Z}"
