"""How participants arrive from a recruiter, and how they go back."""

import hmac
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, get_args
from urllib.parse import quote, urlsplit

from pydantic import Field, StringConstraints, ValidationInfo, field_validator

from lvoc.errors import InputError
from lvoc.settings import Settings
from lvoc_app.studies.placeholders import check_placeholders, filled

Ending = Literal["finished", "screened_out", "declined", "full", "withdrawn"]
ENDINGS: tuple[Ending, ...] = get_args(Ending)
Parameter = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]

# No recruiter's unfilled placeholder fits, nor a spreadsheet formula, nor a comma.
ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,99}"
# Any other value of a link may be a number or a few words, but no placeholder or formula either.
_KEPT_VALUE = re.compile(r"-?[0-9]+(\.[0-9]+)?|[^\W_][\w .,:/+@'-]*")
SHORTEST_PLAIN_ID = 4  # fewer digits are more likely a count, and fewer letters a word
UNMISTAKABLE_LENGTH = 8  # no word or number holds so long an ID by chance
_UNSET = ("undefined", "null")  # what a script writes into a link for a value that it lacks
# The recruiters' parameters that stand for a person or their submission, in lower case.
_PERSONAL = ("prolific_pid", "session_id", "participantid", "assignmentid", "workerid")
_CODE_LETTERS = "BCDFGHJKMNPQRSTVWXZ23456789"


class Departure(NamedTuple):
    code: str
    url: str | None  # where the recruiter takes people back


class _Preset(NamedTuple):
    id_parameter: str | None = None
    kept: tuple[str, ...] = ()
    url: str | None = None


_PRESETS = {
    "link": _Preset(),
    "prolific": _Preset(
        "PROLIFIC_PID",
        ("STUDY_ID", "SESSION_ID"),
        "https://app.prolific.com/submissions/complete?cc={code}",
    ),
    "sona": _Preset("id"),
    "connect": _Preset("participantId", ("assignmentId", "projectId")),
    "station": _Preset(),
}


def _code(who: str) -> Any:
    description = f"The code for someone who {who}. Unset, the study makes its own."
    return Field(None, pattern=r"^[A-Za-z0-9_-]{3,40}$", description=description)


def _url(who: str, more: str = "", has_run: bool = True) -> Any:
    slots = "{code}, {id} and {participant}" if has_run else "{code} and {id}"
    description = (
        f"Where someone who {who} goes next; it may hold {slots}. "
        f"Unset, it is Prolific's completion address on Prolific, and none elsewhere.{more}"
    )
    return Field(None, max_length=1000, validate_default=True, description=description)


class Recruiting(Settings):
    recruiter: Literal["link", "prolific", "sona", "connect", "station"] = Field(
        "link",
        description="A plain link, Prolific, SONA, CloudResearch Connect, or a lab station "
        "where the experimenter starts each person.",
    )
    id_parameter: Parameter | None = Field(
        None,
        description="The link's parameter that holds the person's ID. Unset, it is the "
        "recruiter's usual one; a plain link then needs no ID.",
    )
    keep_parameters: tuple[Parameter, ...] = Field(
        (),
        max_length=20,
        description="Parameters of the link to keep and export, besides the recruiter's. "
        "A value that holds the person's ID or an e-mail address is never exported.",
    )
    private_parameters: tuple[Parameter, ...] = Field(
        (),
        max_length=20,
        description="Parameters of the link that identify a person. Like the ID, they are kept "
        "until the purge and never exported.",
    )
    follows: str | None = Field(
        None,
        pattern=r"^[a-z][a-z0-9-]{0,39}$",
        description="The name of an earlier study on this server. Only those who finished it "
        "are admitted, and they must arrive with the same ID.",
    )
    follow_after_hours: float = Field(
        0, ge=0, le=100_000, description="How long after finishing that study a person may start."
    )
    finished_code: str | None = _code("finishes")
    finished_url: str | None = _url(
        "finishes", " SONA needs its client-side completion URL here, ending in survey_code={id}."
    )
    screened_out_code: str | None = _code("is screened out")
    screened_out_url: str | None = _url("is screened out")
    declined_code: str | None = _code("does not consent")
    declined_url: str | None = _url("does not consent", has_run=False)
    full_code: str | None = _code("finds the study full")
    full_url: str | None = _url("finds the study full", has_run=False)
    withdrawn_code: str | None = _code("withdraws")
    withdrawn_url: str | None = _url("withdraws")

    @property
    def required_parameter(self) -> str | None:
        """The link's parameter that must hold an ID, if any."""
        return self.id_parameter or _PRESETS[self.recruiter].id_parameter

    @property
    def has_ids(self) -> bool:
        return self.recruiter != "link" or self.id_parameter is not None

    def link(self, address: str) -> str:
        """The study's address as the recruiter needs it pasted, placeholders included."""
        name = self.required_parameter
        if self.recruiter == "prolific":
            further = "".join(f"&{kept}={{{{%{kept}%}}}}" for kept in _PRESETS["prolific"].kept)
            return f"{address}?{name}={{{{%PROLIFIC_PID%}}}}{further}"
        if self.recruiter == "sona":
            return f"{address}?{name}=%SURVEY_CODE%"
        # Connect adds its parameters by itself.
        return f"{address}?{name}={{ID}}" if name and self.recruiter == "link" else address

    def identify(self, parameters: Mapping[str, str]) -> tuple[str | None, dict[str, str]]:
        """The recruiter's ID and the further parameters to keep; `InputError` for a bad link."""
        name = self.required_parameter
        if name and not is_id(parameters.get(name, "")):
            fault = "is not filled in with an ID" if name in parameters else "is missing"
            raise InputError(f"The link's {name} {fault}. Open the study from the recruiter.")
        wanted = (*_PRESETS[self.recruiter].kept, *self.keep_parameters, *self.private_parameters)
        given = {kept: parameters.get(kept, "").strip() for kept in wanted}
        return parameters[name] if name else None, {
            kept: value
            for kept, value in given.items()
            if _KEPT_VALUE.fullmatch(value) and value.lower() not in _UNSET
        }

    def shareable(
        self, kept: Mapping[str, str], recruiter_id: str | None, *, however_short: bool = False
    ) -> dict[str, str]:
        """Those of the kept parameters that identify nobody.

        A value may equal an ID as short as 2 by chance, so that counts only with `however_short`.
        """
        private = (self.required_parameter, *self.private_parameters)
        personal = {
            name: value
            for name, value in kept.items()
            if name in private or name.lower() in _PERSONAL or "@" in value
        }
        given = filter(None, (recruiter_id, *personal.values()))
        ids = [each for each in given if however_short or is_telling(each)]
        return {
            name: value
            for name, value in kept.items()
            if name not in personal and not any(_holds(value, each) for each in ids)
        }

    def departure(
        self,
        ending: Ending,
        recruiter_id: str | None,
        study_secret: str,
        participant: str | None = None,
    ) -> Departure:
        """The ending's code (derived from the study's secret unless set) and return address."""
        code = getattr(self, f"{ending}_code") or _derived_code(ending, study_secret)
        url = self.return_address(ending)
        if url is None or ("{id}" in url and recruiter_id is None):
            return Departure(code, None)
        values = {"code": code, "id": recruiter_id, "participant": participant}
        return Departure(code, filled(url, lambda name: quote(values[name] or "", safe="")))

    def return_address(self, ending: Ending) -> str | None:
        """The ending's address with its placeholders. SONA's holds a secret."""
        return getattr(self, f"{ending}_url") or _PRESETS[self.recruiter].url

    @field_validator("follows")
    @classmethod
    def _knows_people_again(cls, follows: str | None, info: ValidationInfo) -> str | None:
        if follows and not _has_ids(info):
            raise ValueError("people are known again by their ID, so set id_parameter too")
        return follows

    @field_validator(*(f"{ending}_code" for ending in ENDINGS[1:]))
    @classmethod
    def _not_the_finishers(cls, code: str | None, info: ValidationInfo) -> str | None:
        if code and code == info.data.get("finished_code"):
            raise ValueError("it must differ from finished_code, which would go to anyone who asks")
        return code

    @field_validator(*(f"{ending}_url" for ending in ENDINGS))
    @classmethod
    def _leads_back(cls, url: str | None, info: ValidationInfo) -> str | None:
        recruiter = info.data.get("recruiter", "link")
        if (recruiter, info.field_name) == ("sona", "finished_url") and "{id}" not in (url or ""):
            raise ValueError(
                "paste SONA's client-side completion URL, and end it in survey_code={id}"
            )
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.netloc or re.search(r"\s", url):
            raise ValueError("give a whole address without spaces, starting with https://")
        has_run = info.field_name not in ("declined_url", "full_url")
        return check_placeholders(
            url, ("code", *["id"] * _has_ids(info), *["participant"] * has_run)
        )


def is_id(value: str) -> bool:
    """Whether a link's value, or a lab station's label, can stand for something."""
    return bool(re.fullmatch(ID_PATTERN, value)) and value.lower() not in _UNSET


def is_telling(an_id: str) -> bool:
    """Whether an ID can be known when it turns up elsewhere, as p07 can and 7 cannot."""
    return len(an_id) >= SHORTEST_PLAIN_ID or not (an_id.isdecimal() or an_id.isalpha())


def _holds(value: str, an_id: str) -> bool:
    whole = "{}" if len(an_id) >= UNMISTAKABLE_LENGTH else r"(?<![^\W_]){}(?![^\W_])"
    return bool(re.search(whole.format(re.escape(an_id)), value, re.IGNORECASE))


def _has_ids(info: ValidationInfo) -> bool:
    return info.data.get("recruiter", "link") != "link" or bool(info.data.get("id_parameter"))


def _derived_code(ending: Ending, study_secret: str) -> str:
    mixed = hmac.digest(study_secret.encode(), f"code {ending}".encode(), "sha256")
    return "C" + "".join(_CODE_LETTERS[byte % len(_CODE_LETTERS)] for byte in mixed[:7])
