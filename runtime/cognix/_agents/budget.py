"""How much one run of an agent may use before it stops and asks."""

from attrs import define

UNPRICED_STEPS = 50


@define
class Budget:
    """What a run has used since it began, or since the owner last let it go on."""

    usd: float = 0
    steps: int = 0
    """Tool calls since the CLI last reported a cost."""
    replies: int = 0
    """The model's replies since then. A call that the CLI itself refuses shows only here."""

    @property
    def is_out_of_steps(self) -> bool:
        return max(self.steps, self.replies) > UNPRICED_STEPS

    def pay(self, usd: float) -> None:
        self.usd += usd
        self.steps = self.replies = 0

    def excess(self, cap: float | None) -> str | None:
        """How it has reached the cap, in words that follow "It has". None if it has not."""
        if cap is None:
            return None
        if self.usd and self.usd >= cap:
            return (
                f"spent ${self.usd:.{2 if self.usd >= 1 else 3}f} and reached the cap of ${cap:g}"
            )
        if self.is_out_of_steps:
            return f"taken {UNPRICED_STEPS} steps with no cost reported"
        return None
