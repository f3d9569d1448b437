import subprocess
import sys
from pathlib import Path

import pytest
from vimstab.api.app import create_app

from tests.service.conftest import STACKS, either_stack
from tests.service.stack import environment
from vimstab.service.settings import Settings

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)


def test_every_request_body_has_an_example_and_every_error_is_a_problem(tmp_path):
    document = create_app(Settings(data_dir=tmp_path)).openapi()
    for path, operations in document["paths"].items():
        for operation in operations.values():
            for status, response in operation["responses"].items():
                assert status < "400" or list(response["content"]) == ["application/problem+json"]
            for body in operation.get("requestBody", {}).get("content", {}).values():
                model = body["schema"].get("$ref", "").rpartition("/")[2]
                assert (
                    body.get("examples") or document["components"]["schemas"][model]["examples"]
                ), path


@pytest.fixture(params=STACKS)
def lab(request, tmp_path):
    """A service of its own: made-up requests must reach no webhook host and start nothing large."""
    with either_stack(request, tmp_path, 1, max_study_seconds=2, max_cells=500_000) as stack:
        yield stack


def test_schemathesis_finds_no_server_error_and_no_mismatch(lab, dataset_id, tmp_path):
    """With a real study and dataset, so that real answers are held to their schemas too."""
    study_id = lab.run(dataset_id, runs=3)["id"]
    config = tmp_path / "schemathesis.toml"
    config.write_text(
        f'[[operations]]\ninclude-method = "GET"\n'
        f'parameters = {{ "path.study_id" = "{study_id}", "path.dataset_id" = "{dataset_id}" }}\n'
        f'[[operations]]\ninclude-name = "POST /v1/studies"\n'
        f'parameters = {{ "body.dataset_id" = "{dataset_id}" }}\n'
    )
    finished = subprocess.run(
        [
            *(Path(sys.executable).parent / "schemathesis", "--config-file", config, "run"),
            *(f"{lab.url}/openapi.json", "--header", f"Authorization: Bearer {lab.key}"),
            *("--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "10"),
            *("--seed", "1", "--generation-database", "none", "--suppress-health-check", "all"),
        ],
        cwd=tmp_path,
        env=environment(NO_PROXY="127.0.0.1"),
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stdout[-6000:] + finished.stderr[-2000:]
