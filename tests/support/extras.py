"""stable-retro has no build for some systems."""

import importlib.util

import pytest


def need_stable_retro():
    if not importlib.util.find_spec("stable_retro"):
        pytest.skip("needs the extra retro", allow_module_level=True)
