"""What the server knows of a recruiter's ID. IDs compare without letter case."""

import hmac

from lvoc_app.studies.store import Study


def id_digest(study: Study, recruiter_id: str) -> str:
    """What stays of a withdrawn ID until the purge: enough to know it again, and no more."""
    message = f"id {recruiter_id.lower()}".encode()
    return hmac.digest(study.secret.encode(), message, "sha256").hex()
