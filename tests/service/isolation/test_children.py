import os

import psutil
import pytest

from vimstab.errors import InputError, TooLargeError
from vimstab.service.isolation.children import Budget, Children

AMPLE = Budget(1 << 30, 600)


@pytest.fixture(scope="module")
def children():
    with Children() as running:
        yield running


def test_a_child_is_kept_through_answers_and_errors(children):
    pid = children.run(AMPLE, os.getpid)
    refusing = "from vimstab.errors import InputError; raise InputError('Which?', 'label')"
    with pytest.raises(InputError, match="Which") as refusal:
        children.run(AMPLE, exec, refusing)
    assert refusal.value.option == "label"
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        children.run(AMPLE, divmod, 1, 0)
    assert children.run(AMPLE, os.getpid) == pid != os.getpid()


@pytest.mark.parametrize(
    ("budget", "code", "cause"),
    [
        (Budget(400 << 20, 600), "[b'x' * (1 << 20) + bytes(n) for n in range(3000)]", "400 MiB"),
        (Budget(1 << 30, 0.2), "while True: pass", "seconds"),
        (AMPLE, "import os; os.abort()", "more memory"),
        (AMPLE, "bytearray(1 << 60)", "more memory"),
    ],
)
def test_a_child_past_its_budget_is_ended_and_replaced(children, budget, code, cause):
    pid = children.run(AMPLE, os.getpid)
    with pytest.raises(TooLargeError, match=cause):
        children.run(budget, exec, code)
    assert not psutil.pid_exists(pid)
    assert children.run(AMPLE, abs, -1) == 1
