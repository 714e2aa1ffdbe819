"""Tests metrics on the user's own clips: which faults do they catch, miss or reward?"""

from .trials import audit

__all__ = ["audit"]
