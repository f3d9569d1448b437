import shutil
import subprocess

import pytest


def rscript_with(package):
    """The path of Rscript, or a skip."""
    rscript = shutil.which("Rscript")
    if not rscript or subprocess.call([rscript, "-e", f"library({package})"]):
        pytest.skip(f"R with the {package} package is absent")
    return rscript
