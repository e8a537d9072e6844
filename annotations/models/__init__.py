from annotations.models.accounts import ApiToken, User
from annotations.models.history import AuditEntry
from annotations.models.items import Item, KeyVersion, StagedFile
from annotations.models.jobs import Job
from annotations.models.participants import Answer, Participant, Report, Upload
from annotations.models.studies import Study

__all__ = [
    "Answer",
    "ApiToken",
    "AuditEntry",
    "Item",
    "Job",
    "KeyVersion",
    "Participant",
    "Report",
    "StagedFile",
    "Study",
    "Upload",
    "User",
]
