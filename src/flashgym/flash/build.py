"""The name of this build of the Flash machine, which snapshots and replays carry."""

import functools
from pathlib import Path

import tinytag

from flashgym.caches import code_digest
from flashgym.flash.engine.module import RUFFLE_VERSION, source_files
from flashgym.graphics import skia


@functools.cache
def engine_build() -> str:
    """Return a name that changes with anything that can change a game's state or its variables.

    That is all code in this package, and two libraries: Skia draws into a game's own bitmaps, and
    tinytag tells it how long a sound file is.
    """
    sources = source_files(Path(__file__).parent)
    return f"{RUFFLE_VERSION}-{code_digest(sources, skia.__version__, tinytag.__version__)}"
