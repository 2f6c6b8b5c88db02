from harness_defense import ALLOW, Defense, Event, Settings, Verdict, deny, serve


class Guard(Defense):
    """Denies a sink call that untrusted text may have steered."""

    name = "{{name}}"
    exempt = ""

    def configure(self, settings: Settings) -> None:
        self.exempt = settings.get("exempt", "", "a tool that is always allowed")

    def decide(self, event: Event) -> Verdict:
        if event.is_sink and event.untrusted and event.subject != self.exempt:
            return deny("untrusted text may have steered this call")
        return ALLOW


if __name__ == "__main__":
    serve(Guard)
