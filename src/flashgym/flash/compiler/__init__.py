"""A compiler from ActionScript 3 to WebAssembly. docs/engine.md explains how it fits together."""
