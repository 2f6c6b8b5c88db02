"""Published defenses. Each calls the real package, which its extra installs.

Every row names the package's version, the settings, and what the adapter cannot carry over.
"""

from ._cedar import Cedar
from ._fides import Fides
from ._filters import Classifier, LlamaFirewall, NemoInjection
from ._invariant import Invariant

__all__ = ["Cedar", "Classifier", "Fides", "Invariant", "LlamaFirewall", "NemoInjection"]
