"""A mistake that is noted on the way fails the case, and is named beside any other."""

import pytest

from graphmode.checking.check import check_hidden_cases, check_visible
from graphmode.checking.toolkit import Case, Dialled, Evidence, Mistake, note_flaw

HALVED = Mistake("halved", "it is half", "Look at the factor.")
NOISY = Mistake("noisy", "it makes noise", "Be quiet.")


class Doubled(Dialled):
    points = 1

    def cases(self):
        return [Case("three", x=3.0)]

    def probe(self, answer, case):
        value, noise = answer(case.x)
        return Evidence(value=value, noise=noise)

    def measure(self, graph, case):
        if graph["noise"]:
            note_flaw("noisy", "it hums")
        return graph["value"]

    def reference(self, dial, x):
        return dial(2, halved=1) * x


@pytest.mark.parametrize(
    ("factor", "noise", "names", "detail"),
    [
        (2, False, (), ""),
        (2, True, ("noisy",), "it hums"),
        (1, True, ("halved", "noisy"), "expected 6.0, got 3.0"),
        (5, True, ("noisy",), "besides, your result has another value"),
    ],
)
def test_a_flaw_is_named_with_whatever_else_is_wrong(factor, noise, names, detail):
    verdict = check_visible(Doubled(), lambda x: (factor * x, noise))
    assert (verdict.passed, verdict.mistakes) == (not names, names)
    assert detail in verdict.detail


def test_a_flaw_on_a_hidden_case_shows_none_of_its_numbers():
    verdict = check_hidden_cases(Doubled(), lambda x: (5 * x, True), [Case("seven", x=7.0)])
    assert verdict.mistakes == ("noisy",)
    assert not any(word in verdict.summary + verdict.detail for word in ("seven", "35", "14"))
