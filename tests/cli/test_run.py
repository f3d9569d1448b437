import gc
import hashlib
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest

from tests.service.stack import VIMSTAB, vimstab
from vimstab.datasets.reading.options import ReadOptions

QUICK = ("data.csv", "--label", "class", "--spec", "quick.json")


def test_a_file_and_a_label_give_an_audit_in_a_new_folder(command):
    exit_code, out = command("data.csv", "--label", "class")
    assert exit_code == 0
    result = json.loads(Path("data-audit/result.json").read_text("utf-8"))
    assert all(sentence in out for sentence in result["verdict"]["sentences"])
    best = next(line for line in out.splitlines() if line.split()[:1] == ["1"])
    assert best.split()[1] == "=[red]:smile:"
    assert out.endswith(f"Report: {Path('data-audit/report.html')}\n")
    provenance = json.loads(Path("data-audit/provenance.json").read_text("utf-8"))
    assert (
        provenance["dataset"]["sha256"] == hashlib.sha256(Path("data.csv").read_bytes()).hexdigest()
    )


def test_the_written_spec_repeats_a_study_on_any_number_of_cores_in_a_second_folder(command):
    assert command(*QUICK, "--seed", 77, "--jobs", 1).exit == 0
    assert json.loads(Path("data-sources/spec.json").read_text())["seed"] == 77
    assert command(*QUICK[:3], "--spec", "data-sources/spec.json", "--jobs", 3).exit == 0
    assert (
        Path("data-sources/scores.csv").read_bytes()
        == Path("data-sources-2/scores.csv").read_bytes()
    )


def test_options_for_reading_and_a_sample_sheet_reach_the_reader(command):
    table = pl.read_csv("data.csv").with_columns(id=pl.format("s{}", pl.int_range(pl.len())))
    table.select("id", pl.exclude("id", "class")).write_csv("data.csv")
    table.select("id", "class").reverse().write_csv("sheet.csv")
    options = "--samples", "sheet.csv", "--ignore", "batch", "--ignore", "NA", "--id-column", "id"
    assert command(*QUICK, *options, "--out", "out").exit == 0
    assert pl.read_csv("out/features.csv")["feature"].to_list() == ["'=[red]:smile:", "TNF-α"]


def test_earlier_results_are_replaced_only_when_asked(command):
    Path("report.html").write_text("mine")
    assert "--overwrite" in command(*QUICK, "--out", ".").exit
    assert Path("report.html").read_text() == "mine"
    assert command(*QUICK, "--out", ".", "--overwrite").exit == 0
    assert Path("report.html").read_text("utf-8").startswith("<!doctype html>")


def test_an_input_is_never_replaced(command):
    content = Path("data.csv").rename("features.csv").read_bytes()
    outcome = command("features.csv", *QUICK[1:], "--out", ".", "--overwrite")
    assert "would replace the input" in outcome.exit
    assert Path("features.csv").read_bytes() == content


@pytest.mark.parametrize(
    ("arguments", "spec", "cause"),
    [
        (["--label", "clas"], "{}", "class"),
        (["--samples", "absent.csv"], "{}", "absent.csv does not exist"),
        (["--layout", "sideways"], "{}", "--layout"),
        (["--jobs", "0"], "{}", "--jobs"),
        (["--validation-samples", "data.csv"], "{}", "that --validation names"),
        (["--validation", "data.csv"], '{"kind": "audit"}', "for the kind validation"),
        (["--out", "data.csv/results"], "{}", "data.csv is a file"),
        (["--kind", "audti"], "{}", "audit"),
        (["--url", "http://127.0.0.1"], "{}", "VIMSTAB_API_KEY"),
        (["--url", "no-scheme", "--key", "k"], "{}", "--url must be"),
        ([], "{kind:", "not valid JSON"),
        ([], "[]", "JSON object"),
        ([], '{"rnus": 3}', "runs"),
        ([], '{"forest": {"mtry": 99}}', "mtry"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause_and_writes_nothing(
    command, arguments, spec, cause
):
    Path("quick.json").write_text(spec)
    outcome = command(*QUICK, *arguments)
    assert cause in outcome.exit
    assert "\n" not in outcome.exit
    assert sorted(os.listdir()) == ["data.csv", "quick.json"]


def test_an_error_exits_non_zero_with_its_line_on_standard_error():
    ran = vimstab("run", "absent.csv", "--label", "class")
    assert (ran.returncode, ran.stdout, ran.stderr) == (
        1,
        "",
        "error: absent.csv does not exist.\n",
    )


def test_help_offers_every_option_of_an_upload_and_loads_nothing_heavy():
    ran = vimstab("run", "--help", PYTHONPROFILEIMPORTTIME=1, COLUMNS=200, NO_COLOR=1)
    for field in ReadOptions.model_fields:
        assert f"--{field.replace('_', '-')} " in ran.stdout
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "polars", "httpx", "fastapi", "sqlalchemy", "matplotlib"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_a_progress_bar_while_piped_output_stays_plain(command):
    screen, terminal = os.openpty()
    spec = {"kind": "intrinsic", "forest": {"ntree": 20_000}}
    Path("quick.json").write_text(json.dumps(spec))
    environment = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "cp1252"}
    with subprocess.Popen(
        [VIMSTAB, "run", *QUICK], stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as process:
        os.close(terminal)
        shown = b""
        with open(screen, "rb", buffering=0) as reader, suppress(OSError):
            while chunk := reader.read(4096):
                shown += chunk
        piped = process.stdout.read()
    assert process.returncode == 0
    assert b"Growing trees" in shown
    assert b"Top features by MDA" in piped
    assert b"\x1b" not in piped


def test_garbage_is_collected_again_once_the_command_has_loaded(command):
    assert command(*QUICK).exit == 0
    assert gc.isenabled()
