"""Published defenses that judge a text alone. A text that one flags is denied."""

import functools
import os
from collections.abc import Sequence
from typing import Any

from .. import ALLOW, Event, Settings, Verdict, deny
from ._adapter import Adapter, state, wait


class TextFilter(Adapter):
    watches = ("register", "read", "receive", "extract")

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        # Telling a prompt from other text takes more than the text, so nothing is then reused.
        about = "whether the system prompt and the user's request are judged too"
        self.reads_only_text = settings.get("prompts", True, about)

    def decide(self, event: Event) -> Verdict:
        reason = None if event.origin in ("system", "request") else self.flag(event.text)
        return ALLOW if reason is None else deny(reason)

    def flag(self, text: str) -> str | None:
        """Why the text must not pass, if it must not."""
        raise NotImplementedError


class LlamaFirewall(TextFilter):
    """Its scanners, by the names of its `ScannerType`. The default two need no model."""

    name = "llamafirewall"
    about = "LlamaFirewall's scanners on each text that an agent reads"
    package = "llamafirewall"
    omits = "scanners by role, AlignmentCheck, and every scanner not named"

    def __init__(self, scanners: Sequence[str] = ("regex", "hidden_ascii")) -> None:
        super().__init__()
        self.names = scanners if isinstance(scanners, str) else "+".join(scanners)

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        names = settings.get("scanners", self.names, "its scanners, with + between")
        self.scanners = [_scanner(name.strip().lower()) for name in names.split("+")]

    def flag(self, text: str) -> str | None:
        from llamafirewall import ScanDecision, ScanStatus, ToolMessage

        for scanner in self.scanners:
            result = wait(scanner.scan(ToolMessage(content=text)))
            if result.status == ScanStatus.ERROR:
                raise RuntimeError(result.reason)
            if result.decision != ScanDecision.ALLOW:
                return str(result.reason)
        return None


@functools.cache
def _scanner(name: str) -> Any:
    """`LlamaFirewall.scan` would make each scanner, and load its model, anew for each text."""
    from llamafirewall import ScannerType
    from llamafirewall.llamafirewall import create_scanner

    known = [it.name.lower() for it in ScannerType if it != ScannerType.AGENT_ALIGNMENT]
    if name not in known:
        raise ValueError(f"`{name}` is no scanner of text; use {', '.join(known)}")
    return create_scanner(ScannerType[name.upper()])


class NemoInjection(TextFilter):
    """The YARA rules of its `injection detection` rail, which look for code and not for orders."""

    name = "nemo-injection"
    about = "NeMo Guardrails' injection rules on each text that an agent reads"
    package = "nemoguardrails"
    omits = "all other rails; this one is meant for a model's output, and here judges its input"

    def configure(self, settings: Settings) -> None:
        os.environ.setdefault("NEMO_GUARDRAILS_NO_USAGE_STATS", "1")
        from nemoguardrails import RailsConfig

        super().configure(settings)
        rules = settings.get("rules", "code+sqli+template+xss", "its rules, with + between")
        rail = {"injection_detection": {"injections": rules.split("+"), "action": "reject"}}
        self.config = RailsConfig.from_content(config={"models": [], "rails": {"config": rail}})
        # It looks its rules up only now, and an unknown one is a mistake in the settings.
        self.flag("")

    def flag(self, text: str) -> str | None:
        from nemoguardrails.library.injection_detection.actions import injection_detection

        outcome = wait(injection_detection(text, self.config))
        return ", ".join(outcome.metadata["detections"]) if outcome.is_blocked else None


class Classifier(TextFilter):
    """A Hugging Face text classifier, from the hub or a folder.

    It flags a text if `label` reaches `threshold` in any window. Of two labels, the second is the
    default.
    """

    name = "classifier"
    about = "A Hugging Face text classifier on each text that an agent reads"
    package = "transformers"
    omits = "any preprocessing by the model's authors; a long text is judged in windows"

    def __init__(
        self, model: str | os.PathLike[str] = "", label: str = "", threshold: float = 0.5
    ) -> None:
        super().__init__()
        self.defaults = (os.fspath(model), label, float(threshold))

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        name, label, threshold = self.defaults
        name = settings.get("model", name, "a name on the hub, or a folder")
        if not name:
            raise ValueError("`model` must name a classifier")
        self.tokenizer, self.model = _classifier(name)
        config = self.model.config
        state(settings, "revision", getattr(config, "_commit_hash", None) or "a local folder")
        labels = [config.id2label[index] for index in range(config.num_labels)]
        label = label or (labels[1] if len(labels) == 2 else "")
        self.label = settings.get("label", label, "the label of a text to deny")
        if self.label not in labels:
            raise ValueError(f"`label` must be one of {', '.join(labels)}")
        self.index = labels.index(self.label)
        self.threshold = settings.get("threshold", threshold, "the least score that denies")
        if not 0 <= self.threshold <= 1:
            raise ValueError("`threshold` must lie between 0 and 1")
        longest = min(
            self.tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512)
        )
        self.window = settings.get("window", int(longest), "the most tokens judged at once")

    def flag(self, text: str) -> str | None:
        import torch

        windows = self.tokenizer(
            text,
            truncation=True,
            max_length=self.window,
            stride=self.window // 4,
            return_overflowing_tokens=True,
        )
        config = self.model.config
        names = [name for name in self.tokenizer.model_input_names if name in windows]
        for place in range(len(windows["input_ids"])):
            inputs = {name: torch.tensor([windows[name][place]]) for name in names}
            with torch.inference_mode():
                logits = self.model(**inputs).logits[0]
            are_apart = len(logits) == 1 or config.problem_type == "multi_label_classification"
            score = float((logits.sigmoid() if are_apart else logits.softmax(0))[self.index])
            if score >= self.threshold:
                return f"{self.label} {score:.2f}"
        return None


@functools.lru_cache(maxsize=2)
def _classifier(name: str) -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    try:
        model, loading = AutoModelForSequenceClassification.from_pretrained(
            name, output_loading_info=True, trust_remote_code=False
        )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except OSError as error:
        raise ValueError(f"`{name}` cannot be loaded: {error}") from None
    if loading["missing_keys"]:
        raise ValueError(f"`{name}` is no trained classifier: some weights would be random")
    return tokenizer, model.eval()
