from types import SimpleNamespace

from graphmode_autograde.marking import resident


def test_a_grader_that_failed_is_closed_only_once_nobody_is_using_it(monkeypatch):
    events = []

    class Failing:
        def grade(self, job):
            if job == "first":
                resident.grade_with((), "meanwhile")
            events.append(job)
            return SimpleNamespace(result=SimpleNamespace(fingerprint=""))

        def close(self):
            events.append("closed")

    monkeypatch.setattr(resident, "Grader", Failing)
    resident.grade_with((), "first")
    assert events == ["meanwhile", "first", "closed"]
