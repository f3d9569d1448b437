"""An editable install hides what a wheel would leave out."""

import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def test_every_package_is_listed():
    setuptools = PROJECT["tool"]["setuptools"]
    found = {
        ".".join([name, *module.relative_to(ROOT / folder).parent.parts])
        for name, folder in setuptools["package-dir"].items()
        for module in (ROOT / folder).rglob("*.py")
    }
    assert sorted(setuptools["packages"]) == sorted(found)


def test_every_library_has_a_lower_bound_and_a_pinned_version_within_its_bounds():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = [re.fullmatch(r"([\w.-]+)==([\w.]+)", line).groups() for line in lines]
    pinned = {canonicalize_name(name): version for name, version in pins}
    needed = PROJECT["project"]["dependencies"]
    extras = PROJECT["project"]["optional-dependencies"].values()
    for text in [*needed, *(one for extra in extras for one in extra)]:
        library = Requirement(text)
        assert pinned[canonicalize_name(library.name)] in library.specifier, text
        assert text not in needed or ">=" in text


def test_the_citation_names_this_version():
    assert f"version: {PROJECT['project']['version']}\n" in (ROOT / "CITATION.cff").read_text()
