"""Who sees which items. A study has numbered places, and a place's number decides its items."""

import random
from collections.abc import Collection

from annotations.models import Study
from scalewright.tasks.items import Role
from scalewright.tasks.sampling import block, blocks_per_pass

_chance = random.SystemRandom()


class Deck:
    """Places come in passes, and a pass covers every test item once.

    Filling the lowest free place first therefore keeps the sets, and the items, balanced.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.has_blocks = study.design == Study.Design.BLOCKS
        is_draft = study.state == Study.State.DRAFT
        dealt = study.items.in_use(Role.TEST) if is_draft else study.items.filter(is_dealt=True)
        self.sets: dict[str, list[int]] = {}
        self._excluded: set[int] = set()
        for pk, name, excluded in dealt.values_list("pk", "set", "excluded"):
            self.sets.setdefault("" if self.has_blocks else name, []).append(pk)
            if excluded:
                self._excluded.add(pk)
        self.n_items = sum(map(len, self.sets.values()))
        self.per_pass = (
            blocks_per_pass(self.n_items, study.block_size) if self.has_blocks else len(self.sets)
        )
        self.places = study.answers_per_item and study.answers_per_item * self.per_pass
        others = study.items.in_use(Role.PRACTICE, Role.SCREENING, Role.CHECK)
        self._others = list(others.values_list("pk", "role", "set"))

    @property
    def most_tests(self) -> int:
        """The most test items that anyone gets."""
        if self.has_blocks and self.per_pass:
            return -(-self.n_items // self.per_pass)
        return max(map(len, self.sets.values()), default=0)

    def most(self) -> tuple[int, int, int]:
        """The most practice, screening and other items that anyone gets."""
        practice, screening, checks = (
            max((len(self.others(role, name)) for name in self.sets), default=0)
            for role in (Role.PRACTICE, Role.SCREENING, Role.CHECK)
        )
        limit = self.study.checks_each
        return (
            practice,
            screening,
            self.most_tests + (checks if limit is None else min(checks, limit)),
        )

    def free_place(self, taken: Collection[int | None], like: int | None = None) -> int | None:
        """The lowest free place or, for someone who had one, the lowest with the same items."""
        end = self.places or (len(taken) + 1) * self.per_pass
        if like is None:
            if len(self._excluded) == self.n_items:
                return None
            return next((p for p in range(end) if p not in taken and self._tests(p)[1]), None)
        same = [like] if self.has_blocks else range(like % self.per_pass, end, self.per_pass)
        return next((place for place in same if place not in taken and place < end), None)

    def _tests(self, place: int) -> tuple[str, list[int]]:
        """The name of a place's set, and those of its test items that are still in use."""
        name, tests = list(self.sets.items())[place % len(self.sets)]
        if self.has_blocks:
            tests = block(tests, self.study.block_size, place, seed=self.study.pk)
        return name, [pk for pk in tests if pk not in self._excluded]

    def others(self, role: Role, set_name: str) -> list[int]:
        """Practice, screening or check items. One that names a set is for that set alone."""
        return [
            pk
            for pk, its_role, its_set in self._others
            if its_role == role and (self.has_blocks or its_set in ("", set_name))
        ]

    def deal(self, place: int) -> tuple[list[int], list[int], list[int]]:
        """Someone's practice items, screening items, and test items with checks mixed in."""
        name, tests = self._tests(place)
        main = _shuffled(tests)
        for check in _shuffled(self.others(Role.CHECK, name))[: self.study.checks_each]:
            # Not first, when everyone is alert.
            main.insert(_chance.randint(min(1, len(main)), len(main)), check)
        return self.others(Role.PRACTICE, name), _shuffled(self.others(Role.SCREENING, name)), main


def _shuffled(items: list[int]) -> list[int]:
    return _chance.sample(items, len(items))
