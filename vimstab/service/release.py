"""Which code may work on a study: another engine grows other trees, another version other plans."""

from vimstab import __version__
from vimstab.forest import ENGINE_VERSION

RELEASE = f"{__version__}+engine.{ENGINE_VERSION}"
