"""Ruffle's WebAssembly module: patches, compile cache, calls and memory."""
