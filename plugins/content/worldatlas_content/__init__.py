"""Prompt alignment and subject consistency."""

worldatlas_hook_version = 1
