"""The scenario file format, map files, and the scenes that are built from them."""
