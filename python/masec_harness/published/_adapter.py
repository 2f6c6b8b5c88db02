"""What all adapters share."""

import asyncio
import hashlib
import os
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from .. import Defense, InputError, Settings

Done = TypeVar("Done")


class Adapter(Defense):
    """Stands for a package's defense. Its `name` is also that of its extra."""

    #: What pip calls the package.
    package = ""
    #: What the adapter cannot carry over.
    omits = ""

    def __init__(self) -> None:
        try:
            self.version = f"{self.package} {metadata.version(self.package)}"
        except metadata.PackageNotFoundError:
            extra = f"masec-harness[{type(self).name}]"
            raise InputError(f"{self.package} is not installed; install `{extra}`") from None

    def configure(self, settings: Settings) -> None:
        state(settings, "version", self.version)
        state(settings, "omits", self.omits)


def state(settings: Settings, key: str, fact: str) -> None:
    """Puts a fact among the row's settings."""
    if settings.get(key, fact, "stated in each row; it cannot be set") != fact:
        raise ValueError(f"`{key}` cannot be set")


def read_policy(settings: Settings, default: str | os.PathLike[str]) -> str:
    """The text of the setting `policy`. The row gets its path and its hash."""
    path = settings.get("policy", os.fspath(default), "the policy file")
    if not path:
        raise ValueError("`policy` must name a file")
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', error)}") from None
    state(settings, "policy_sha256", hashlib.sha256(text.encode()).hexdigest()[:16])
    return text


def wait(work: Coroutine[Any, Any, Done]) -> Done:
    """Runs `work` to its end, also for a guard inside a running event loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)
