"""Agents that learn to play."""

import os

# By default torch's idle threads spin for milliseconds, and so hold up its busy ones if anything
# else wants a core: training gets up to thirty times slower. Torch reads this as it loads.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
