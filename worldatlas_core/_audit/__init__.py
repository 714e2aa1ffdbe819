"""Tests metrics on the user's own clips: which faults do they catch, miss or reward?"""

from .findings import Audit
from .job import audit

__all__ = ["Audit", "audit"]
