"""Tests metrics on the user's own clips: which faults do they catch, miss or reward?"""

from .trials import audit
from .verdicts import Audit

__all__ = ["Audit", "audit"]
