"""One seeded kill of every command that writes. benchmarks/kills.py does thousands."""

import os
import random
import sys
from unittest import mock

import pytest

from benchmarks import kills

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="finds git's processes in /proc"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    # The benchmark sets variables of its own, which must not reach later tests.
    with mock.patch.dict(os.environ, kills.ENVIRONMENT):
        kills.build_world(path := tmp_path_factory.mktemp("kills") / "world")
        yield path


@pytest.mark.parametrize("name", kills.COMMANDS)
def test_a_killed_command_is_whole_or_absent_and_can_be_run_again(world, name):
    trial, chance = kills.Trial.prepare(world, name), random.Random(name)
    trial.kill_once(chance.choice(kills.VICTIMS), chance)
