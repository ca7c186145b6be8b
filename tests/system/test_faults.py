from benchmarks import faults
from benchmarks.installs import Install
from benchmarks.services import own_services, program
from tests.conftest import require


def test_every_acknowledged_message_is_processed_once_through_kills_and_restarts(tmp_path):
    require(program("initdb") and program("redis-server"), "the programs of PostgreSQL and Redis")
    with own_services() as services:
        figures = faults.run(Install(tmp_path, **services.settings), 1000, services)
    assert figures.pop("faults") >= 5
    assert figures == {"messages": 1000, "lost": 0, "doubled": 0, "other ids": 0, "not done or skipped": 0}
