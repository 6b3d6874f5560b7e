"""The import of Skia, with an error that says what to install if it does not load."""

from flashgym.errors import Error

try:
    import skia
except ImportError as cause:
    raise Error(
        f"The drawing library, skia-python, does not load ({cause}). On Linux it needs libEGL and"
        " libGL: sudo apt-get install libegl1 libgl1"
    ) from None

__all__ = ["skia"]
