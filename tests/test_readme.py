"""The README's commands, run as a newcomer would type them."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from tests.service.processes import Process, free_port, until

ROOT, BIN = Path(__file__).parents[1], Path(sys.executable).parent
BLOCKS = re.findall(r"```(?:sh|python)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
TRUE_GENES = {"G012", "G047", "G058", "G101", "G133", "G176"}


def block(holding):
    """With a seed, which a newcomer can do without."""
    (found,) = (text for text in BLOCKS if holding in text)
    return found.replace('"audit"', '"audit", "seed": 1').replace("--label", "--seed 1 --label")


@pytest.fixture
def clone(tmp_path):
    for name in "examples", "Makefile":
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv/bin").symlink_to(BIN)
    return tmp_path


def run(clone, *command):
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "no_proxy": "localhost"}
    return subprocess.check_output(command, cwd=clone, env=os.environ | path, text=True)


def trusted_in(printed):
    [sentence] = (line for line in printed.splitlines() if line.startswith("Trust "))
    return set(re.findall(r"G\d{3}", sentence))


def test_make_serve_and_the_curl_session_give_a_verdict_and_ctrl_c_stops_everything(clone):
    port = free_port()
    # -o: the libraries are installed already.
    serve = ["make", "-o", ".venv/.installed", "serve", f"ARGS=--port {port}"]
    assert block("make serve").startswith("make serve")
    with Process(serve, clone / "log", cwd=clone) as server:
        probe = f"http://127.0.0.1:{port}/readyz"
        until(lambda: httpx.get(probe, trust_env=False).is_success, 600, [httpx.TransportError])
        status = run(clone, "bash", "-ec", block("curl -s").replace(":8000", f":{port}"))
        family = psutil.Process(server.popen.pid).children(recursive=True)
        server.signal_group(signal.SIGINT)
        assert not psutil.wait_procs(family, timeout=30)[1]
    assert json.loads(status)["status"] == "succeeded"
    verdict = json.loads((clone / "result.json").read_text())["verdict"]
    assert set(verdict["trusted"]) == TRUE_GENES
    assert {one["covariate"] for one in verdict["confounded"]} == {"batch"}
    assert "Verdict" in (clone / "report.html").read_text()


def test_the_command_writes_a_report(clone):
    assert trusted_in(run(clone, "bash", "-ec", block("vimstab run"))) == TRUE_GENES
    assert (clone / "expression-audit/report.html").is_file()


def test_the_python_example_prints_a_verdict(clone):
    assert trusted_in(run(clone, sys.executable, "-c", block("import vimstab"))) == TRUE_GENES


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
