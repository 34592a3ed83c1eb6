"""G13 and G14. `python -m benchmarks.histories` runs 10,000 of these."""

import pytest

from tests.lookups.histories import CATALOGUE, differences


@pytest.mark.parametrize("keyless", [False, True])
@pytest.mark.guarantee(id="G13")
def test_no_history_changes_an_answer_or_turns_a_page_into_other_music(idle_engine, keyless):
    idle_engine.enable(keyless=keyless)
    idle_engine.simulator.use(CATALOGUE)

    found = {seed: differences(seed) for seed in range(50)}

    assert {seed: changes for seed, changes in found.items() if changes} == {}
