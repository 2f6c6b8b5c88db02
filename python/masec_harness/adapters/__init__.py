"""Puts a defense into an agent framework. Each module here needs its framework, as an extra."""

from ._conversation import Conversation, Denied
from ._guards import Guards

__all__ = ["Conversation", "Denied", "Guards"]
