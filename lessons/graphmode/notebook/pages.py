"""What a card shows, as text and as HTML."""

from collections.abc import Callable
from dataclasses import dataclass

from graphmode.base.errors import GraphmodeError
from graphmode.handin.fresh_check import check_afresh
from graphmode.handin.submitting import Receipt
from graphmode.views import html_view, text_view


@dataclass(frozen=True)
class Page:
    text: str
    html: str

    def bundle(self) -> dict[str, str]:
        return {"text/plain": self.text, "text/html": self.html}


def message(text: str, *, problem: bool = False) -> Page:
    return Page(text, html_view.message(text, problem=problem))


def attempt(make: Callable[[], Page]) -> Page:
    try:
        return make()
    except (GraphmodeError, OSError) as error:
        return message(str(error), problem=True)


def receipt_page(receipt: Receipt) -> Page:
    return Page(text_view.receipt(receipt), html_view.receipt(receipt))


def fresh_page(receipt: Receipt) -> Page:
    checked = check_afresh(receipt)
    return Page(text_view.fresh_check(checked), html_view.fresh_check(checked))
