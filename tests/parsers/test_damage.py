"""A short, seeded share of `python -m benchmarks.fuzz`."""

from random import Random

import pytest

from tests.parsers.mutation import mutated
from tests.parsers.subjects import SUBJECTS


@pytest.mark.parametrize("name", SUBJECTS)
def test_damaged_input_gives_text_that_can_be_stored_or_a_refusal(name):
    subject, chance = SUBJECTS[name], Random(name)
    for _ in range(150):
        subject.check(mutated(subject.seeds, chance))
