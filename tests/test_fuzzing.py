import pytest

from benchmarks import fuzz


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_mutated_files_are_read_or_refused_with_epips_own_error(target):
    assert {fuzz.try_case(target, number) for number in range(120)} == {True, False}
