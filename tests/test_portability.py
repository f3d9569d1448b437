"""The library and `vimstab run` use nothing that Python's manual gives as Unix only."""

import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "vimstab"
UNIX_ONLY = re.compile(
    r"(import|from) (fcntl|grp|pwd|resource|termios)\b"
    r"|\bsignal\.(SIG(?!INT|TERM|ABRT|_)|alarm|setitimer)"
    r"|\bos\.(fork|get\w*uid|killpg|sched_|statvfs|uname|sysconf|pread|posix_|O_NOFOLLOW)"
    r"|\bmmap\.(MAP_|MADV_|PROT_)|\.madvise\(|AF_UNIX"
    r"|(import|from) vimstab\.(api|service|worker)\b"
)
SERVICE_COMMANDS = {"connect.py", "keys.py", "processes.py"}


def test_only_the_service_needs_unix():
    portable = [
        path
        for path in PACKAGE.rglob("*.py")
        if PACKAGE / "service" not in path.parents
        and not (path.parent.name == "cli" and path.name in SERVICE_COMMANDS)
    ]
    assert PACKAGE / "cli" / "run_here.py" in portable
    found = {str(path): UNIX_ONLY.search(path.read_text("utf-8")) for path in portable}
    assert {path: match[0] for path, match in found.items() if match} == {}
