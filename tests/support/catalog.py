"""A catalogue of shipped games that are the tests' own."""

import contextlib
import hashlib

from flashgym.library import catalog, fingerprints
from support.games import WALKER_MANIFEST


@contextlib.contextmanager
def own_catalog(folder, monkeypatch):
    """Yield a function that ships a movie as Flash/NAME-v0, in place of all the real manifests."""
    caches = (
        catalog.shipped_ids,
        catalog.shipped_manifest,
        catalog._known_ids,
        fingerprints._fingerprints,
    )

    def forget():
        for each in caches:
            each.cache_clear()

    def ship(name, movie, source="", labels=()):
        head = f'id = "Flash/{name}-v0"\ntitle = "{name}"\nlabels = {list(labels)}\n'
        game = f'[source]\n{source}\n\n[game]\nsha256 = "{hashlib.sha256(movie).hexdigest()}"'
        text = head + WALKER_MANIFEST.replace("[game]", game)
        catalog.manifest_path(f"Flash/{name}-v0").write_text(text, "utf-8")
        forget()

    (folder / "replays").mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(catalog, "FOLDER", folder)
        patch.setattr(fingerprints, "FILE", folder / "fingerprints")
        yield ship
    forget()
