"""From what the user names (files, folders, manifests, arrays) to a list of samples."""
