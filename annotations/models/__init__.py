from annotations.models.accounts import User
from annotations.models.jobs import Job
from annotations.models.participants import Answer, Participant, Upload
from annotations.models.studies import AuditEntry, Item, KeyVersion, Study

__all__ = [
    "Answer",
    "AuditEntry",
    "Item",
    "Job",
    "KeyVersion",
    "Participant",
    "Study",
    "Upload",
    "User",
]
