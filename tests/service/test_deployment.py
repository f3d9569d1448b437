"""docker-compose.yml without Docker: its commands and settings, as processes on loopback."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.service.processes import Redis
from tests.service.stack import Stack, environment, vimstab

ROOT = Path(__file__).parents[2]
PASSWORDS = {"POSTGRES_PASSWORD": "p@ss/word", "REDIS_PASSWORD": "0123abcd"}


@pytest.fixture
def compose_config(tmp_path):
    program = shutil.which("docker-compose") or pytest.skip("docker-compose is not installed")
    # A copy, away from any .env in the checkout.
    command = [program, "-f", shutil.copy(ROOT / "docker-compose.yml", tmp_path), "config"]
    return lambda **env: subprocess.run(
        [*command, "--format", "json"], env=env, capture_output=True
    )


def test_there_is_no_default_password_and_only_the_api_is_published(compose_config):
    for name, password in PASSWORDS.items():
        assert compose_config(**{name: password}).returncode != 0
    services = json.loads(compose_config(**PASSWORDS).stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert services["api"]["ports"][0]["host_ip"] == "127.0.0.1"


def test_its_commands_and_settings_run_a_study(compose_config, postgres, tmp_path, table):
    services = json.loads(compose_config(**PASSWORDS).stdout)["services"]
    postgres.execute("CREATE ROLE vimstab LOGIN")
    postgres.execute("CREATE DATABASE vimstab OWNER vimstab")
    redis = Redis(tmp_path, *services["redis"]["command"][1:], password=PASSWORDS["REDIS_PASSWORD"])

    def settings_of(name):
        return {
            variable: value.replace("postgres:5432", f"127.0.0.1:{postgres.port}").replace(
                "redis:6379", f"127.0.0.1:{redis.port}"
            )
            for variable, value in services[name]["environment"].items()
        }

    with redis, Stack(tmp_path) as stack:
        assert redis.client.config_get("appendonly") == {"appendonly": "yes"}
        assert vimstab(*services["migrate"]["command"], **settings_of("migrate")).returncode == 0
        here = {"0.0.0.0": "127.0.0.1", "8000": stack.port}
        command = [here.get(word, word) for word in services["api"]["command"]]
        stack.api = stack.launch(*command, **settings_of("api"))
        stack.launch(*services["worker"]["command"], **settings_of("worker"))
        stack.await_ready(workers=2)
        stack.sign_in(vimstab("keys", "create", "lab", **settings_of("api")).stdout.strip())
        stack.run(stack.upload(table, label="status")["id"])

        check = re.search(r"HEALTHCHECK.*\n +CMD (.*)", (ROOT / "Dockerfile").read_text())[1]
        _, *arguments = json.loads(check.replace(":8000", f":{stack.port}"))
        subprocess.run([sys.executable, *arguments], env=environment(), check=True)
