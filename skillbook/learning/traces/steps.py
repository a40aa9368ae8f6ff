"""A run's steps in bounded memory: a very long run keeps its ends and what surrounds its errors."""

import re
from dataclasses import replace

from skillbook.domain.run import Step

MAX_STEPS = 20_000
_FIRST, _LAST = 100, 1_000
_BEFORE_ERROR, _AFTER_ERROR = 6, 20
_MAY_BE_ERROR = re.compile(r"(?i)error|fatal|fail|invalid|denied|cannot|not found|Traceback")


class Steps:
    def __init__(self) -> None:
        self.count = 0
        self.lost_errors = 0
        self._by_number: dict[int, Step] = {}
        self._always_kept: list[Step] = []

    def add_always_kept(self, step: Step) -> None:
        self.count += 1
        self._always_kept.append(replace(step, number=self.count))

    def add(self, step: Step) -> int:
        """Returns the step's number, which stays the same when others are dropped."""
        if len(self._by_number) >= MAX_STEPS:
            self._thin()
        self._by_number[self.count] = replace(step, number=self.count + 1)
        self.count += 1
        return self.count - 1

    def answer(self, number: int, result: str, failed: bool | None) -> None:
        if call := self._by_number.get(number):
            self._by_number[number] = replace(call, result=result, failed=failed)

    def kept(self) -> list[Step]:
        return sorted([*self._by_number.values(), *self._always_kept], key=lambda step: step.number)

    def _thin(self) -> None:
        numbers = list(self._by_number)
        wanted = {*numbers[:_FIRST], *numbers[-_LAST:]}
        errors = [number for number, step in self._by_number.items() if _may_be_error(step)]
        while errors and len(wanted) < MAX_STEPS * 3 // 4:
            error = errors.pop()
            wanted.update(range(error - _BEFORE_ERROR, error + _AFTER_ERROR + 1))
        self.lost_errors += sum(error not in wanted for error in errors)
        self._by_number = {n: step for n, step in self._by_number.items() if n in wanted}


def _may_be_error(step: Step) -> bool:
    if step.failed is not None:
        return step.failed
    return bool(_MAY_BE_ERROR.search((step.result or "")[:80]))
