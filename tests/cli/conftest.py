import json
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from tests.service.conftest import postgres, table  # noqa: F401
from vimstab.cli.main import main


class Outcome(NamedTuple):
    #: What the process would exit with: 0, a number, or a message for standard error.
    exit: int | str
    out: str


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `vimstab run` in a folder with data.csv and quick.json, sparing a new interpreter."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VIMSTAB_API_KEY", raising=False)
    noise = np.random.default_rng(1).normal(size=(40, 4)).round(3)
    rows = [f"{a + 3 * (n % 2)},{b},{c},{d},{'xy'[n % 2]}" for n, (a, b, c, d) in enumerate(noise)]
    Path("data.csv").write_text("\n".join(["=[red]:smile:,NA,TNF-α,batch,class", *rows]), "utf-8")
    spec = {"kind": "sources", "runs": 2, "seed": 5, "measures": ["mda"], "forest": {"ntree": 30}}
    Path("quick.json").write_text(json.dumps(spec))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vimstab", "run", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Outcome(ending.value.code or 0, capsys.readouterr().out)

    return run
