"""The script can import this only if the folder UniDepth is on its path, as with the real one."""

FIELD_OF_VIEW = 60.0
