"""The whole actor layer: a typed mailbox, and a supervisor that restarts what crashes."""

from .mailbox import Mailbox, Request
from .supervisor import Actor, Supervisor, run_actor

__all__ = ["Actor", "Mailbox", "Request", "Supervisor", "run_actor"]
