"""The name of this build of the Flash machine, which snapshots and replays carry."""

import functools
from pathlib import Path

import tinytag

from flashgym._util.caches import code_digest
from flashgym._util.graphics import skia
from flashgym.flash import fonts
from flashgym.flash.engine.module import REQUIRED_PATCHES, RUFFLE_VERSION, SPEED_PATCHES


@functools.cache
def engine_build() -> str:
    """Return a name that changes with anything that can change a game's state or its variables.

    That is all code in this package, and three libraries: Skia draws into a game's own bitmaps,
    tinytag tells it how long a sound file is, and the fonts decide how wide its texts are.
    """
    sources = [*Path(__file__).parent.rglob("*.py"), *REQUIRED_PATCHES, *SPEED_PATCHES]
    libraries = skia.__version__, tinytag.__version__, fonts.are_installed()
    return f"{RUFFLE_VERSION}-{code_digest(sources, *libraries)}"
