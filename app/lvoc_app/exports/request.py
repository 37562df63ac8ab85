"""What can be asked for. This imports little, since the command line's help needs it."""

from dataclasses import dataclass

from lvoc.errors import InputError

RUN_KINDS = ("live", "pilot", "agent")
CHOICES = {
    "kind": (*RUN_KINDS, "all"),
    "format": ("csv", "parquet", "psych-ds"),
    "table": ("trials", "participants", "fits", "latents", "log", "codebook", "all"),
    "excluded": ("keep", "drop", "only"),
}
_MEDIA_TYPES = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "zip": "application/zip",
}


@dataclass(frozen=True)
class ExportRequest:
    study: str
    kind: str = "live"
    format: str = "csv"
    table: str = "trials"  # Psych-DS always holds all that can be shared
    excluded: str = "keep"
    design: str | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}")

    @property
    def kinds(self) -> tuple[str, ...]:
        return RUN_KINDS if self.kind == "all" else (self.kind,)

    @property
    def suffix(self) -> str:
        return "zip" if self.format == "psych-ds" or self.table == "all" else self.format

    @property
    def media_type(self) -> str:
        return _MEDIA_TYPES[self.suffix]

    @property
    def holds_fits(self) -> bool:
        return self.suffix == "zip" or self.table in ("fits", "latents")

    def file_name(self, *notes: str) -> str:
        content = self.format if self.suffix == "zip" else self.table
        return "-".join((self.study, self.kind, content, *notes)) + f".{self.suffix}"
