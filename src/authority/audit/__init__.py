"""What an auditor does with a log: export it, verify it, restore it."""

from authority.audit.exports import export
from authority.audit.restoring import restore
from authority.audit.verification import Difference, Fault, Verification, verify

__all__ = ["Difference", "Fault", "Verification", "export", "restore", "verify"]
