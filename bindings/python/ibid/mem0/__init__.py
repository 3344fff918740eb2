"""Mem0's core calls on ibid: change `from mem0 import Memory` to `from ibid.mem0 import Memory`."""

from .memory import Memory

__all__ = ["Memory"]
