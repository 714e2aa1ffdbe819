"""Camera control error for WorldAtlas metrics."""

worldatlas_hook_version = 1
