"""The whole actor layer: a typed mailbox, and a supervisor that restarts what crashes."""

from .mailbox import Mailbox, Request
from .supervisor import Supervisor

__all__ = ["Mailbox", "Request", "Supervisor"]
