from annotations.models.accounts import ApiToken, Try, User
from annotations.models.channels import (
    Block,
    Board,
    Channel,
    Invitation,
    Link,
    Prolific,
    ProlificAccount,
)
from annotations.models.history import AuditEntry
from annotations.models.items import Item, KeyVersion, StagedFile
from annotations.models.jobs import Job, Pulse
from annotations.models.participants import Answer, Participant, Report, Sheet, Upload
from annotations.models.pay import Assignment, LedgerEntry, Payout
from annotations.models.studies import Study

__all__ = [
    "Answer",
    "ApiToken",
    "Assignment",
    "AuditEntry",
    "Block",
    "Board",
    "Channel",
    "Invitation",
    "Item",
    "Job",
    "KeyVersion",
    "LedgerEntry",
    "Link",
    "Participant",
    "Payout",
    "Prolific",
    "ProlificAccount",
    "Pulse",
    "Report",
    "Sheet",
    "StagedFile",
    "Study",
    "Try",
    "Upload",
    "User",
]
