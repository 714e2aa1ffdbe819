"""What is peculiar to the WorldAtlas benchmark's files: suites, manifests and reports."""
