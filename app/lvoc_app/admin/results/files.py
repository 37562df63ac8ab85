"""Send what a job has stored."""

import io
import zipfile
from pathlib import PurePosixPath
from typing import Any

from flask import Response
from markupsafe import Markup
from sqlalchemy import Connection

from lvoc_app.admin.blueprint import blueprint
from lvoc_app.database.derived import jobs, stored_file, stored_names
from lvoc_app.errors import Refusal

Job = Any  # a row of `jobs`

REPORT, EVERYTHING = "report.html", "all.zip"
_MEDIA_TYPES = {
    ".html": "text/html",
    ".csv": "text/csv",
    ".svg": "image/svg+xml",
    ".pdf": "application/pdf",
    ".zip": "application/zip",
}
# Reports and figures hold their own styles and images, and no script.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
_BACK = Markup('<nav><a href="{}">← Back to {}</a></nav>')
_OUT_OF_DATE = (
    b'<p class="warning" role="note"><strong>Out of date.</strong> Runs, fits, decisions or the '
    b"plan have changed since this report was written.</p>"
)


def job_about(connection: Connection, subject: str) -> Job | None:
    return connection.execute(jobs.select().where(jobs.c.subject == subject)).first()


@blueprint.app_template_test("under_way")
def is_under_way(job: Job | None) -> bool:
    return job is not None and job.state in ("pending", "running")


def send_stored(
    connection: Connection,
    job: Job | None,
    name: str,
    label: str,
    *,
    stale: bool = False,
    back: tuple[str, str] | None = None,
) -> Response:
    """One of a job's files, or all as a zip. `label` starts the name that it is saved under.

    `back` is the address and the name of the page to which a report links, when read in place.
    """

    def content(name: str) -> bytes:
        found = job and stored_file(connection, job.id, name)
        if not isinstance(found, bytes):
            raise Refusal(404, "no_such_file", "There is no such result, or not yet.")
        if stale and name.endswith(".html"):
            return found.replace(b"<main>", b"<main>" + _OUT_OF_DATE, 1)
        return found

    if name == EVERYTHING and job and job.result:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive:
            for each in stored_names(connection, job.id):
                archive.writestr(each, content(each))
        body = file.getvalue()
    else:
        body = content(name)
    if back and name == REPORT:
        body = body.replace(b"<body>", b"<body>" + _BACK.format(*back).encode(), 1)
    media_type = _MEDIA_TYPES.get(PurePosixPath(name).suffix, "application/octet-stream")
    response = Response(body, mimetype=media_type, headers={"Content-Security-Policy": _POLICY})
    saved_as = f"{label}{'-out-of-date' * stale}-{name.removeprefix(f'{label}-')}"
    response.headers.set("Content-Disposition", "inline", filename=saved_as)
    return response
