import psutil

from bridgebeats.supervisor import processes
from bridgebeats.supervisor.child import CODE_ROOT, Child, stop
from bridgebeats.supervisor.supervisor import STEADY_SECONDS, Supervised
from tests.supervisor.helpers import alive


def test_the_procfile_and_up_run_the_same_commands():
    names = (processes.RELEASE, *processes.ALWAYS, *processes.ON_REQUEST, processes.BOT)
    lines = (CODE_ROOT / "Procfile").read_text().splitlines()
    assert lines == [f"{name}: python manage.py {name}" for name in names]


def test_a_process_that_ignores_the_request_to_stop_is_killed_with_its_forks(wait_until):
    child = Child(["sh", "-c", "trap '' TERM; sleep 600 & wait"])
    forks = wait_until(psutil.Process(child.process.pid).children)
    stop([child], grace_seconds=0.05)
    assert not child.running
    assert wait_until(lambda: not alive(forks))


def test_a_process_that_keeps_dying_waits_longer_each_time_until_it_runs_steadily():
    process = Supervised("worker", ["false"])

    def pause_after_running(seconds):
        process.keep_running(process.start_at)
        process.child.process.wait()
        process.keep_running(process.child.started + seconds)
        return process.pause

    assert [pause_after_running(1) for _ in range(8)] == [0.5, 1, 2, 4, 8, 16, 30, 30]
    assert pause_after_running(STEADY_SECONDS + 1) == 0
    process.child.kill()
