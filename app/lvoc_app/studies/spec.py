"""Everything that describes a study, as one value."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from lvoc.settings import Settings, written_as
from lvoc.task.design import Design
from lvoc.task.plan import Plan
from lvoc_app.studies.fingerprint import fingerprint_of
from lvoc_app.studies.payment import Payment
from lvoc_app.studies.questionnaires import Questionnaires
from lvoc_app.studies.recruiting import Recruiting
from lvoc_app.studies.texts import Texts

_NAME = "up to 40 lower-case letters, digits or hyphens, starting with a letter, such as pilot-2"


class Screening(Settings):
    phones: bool = Field(True, description="Turn away phones and tablets.")
    color_blindness: bool = Field(True, description="Turn away people who report it.")
    other_studies: bool = Field(
        True, description="Turn away recruiter IDs that took part in another study on this server."
    )
    quiz: bool = Field(True, description="Check the instructions with a short quiz.")


class StudySpec(Settings):
    name: Annotated[str, written_as(_NAME)] = Field(
        "stroop",
        pattern=r"^[a-z][a-z0-9-]{0,39}$",
        description="The short name in links and exports: lower-case letters, digits and hyphens.",
    )
    title: str = Field(
        "Colour and word study",
        min_length=1,
        max_length=200,
        description="The title, which participants see too.",
    )
    blind: bool = Field(False, description="Hide outcomes from researchers until the study closes.")
    demographics: Literal["none", "optional"] = Field(
        "none", description="Whether a short demographics form follows the task."
    )
    design: Design = Field(
        Design(), description="The experiment. It freezes at the first live run."
    )
    plan: Plan = Field(Plan(), description="The pre-registered plan. It freezes with the design.")
    screening: Screening = Field(Screening(), description="Who is turned away before enrolling.")
    recruiting: Recruiting = Field(Recruiting(), description="How people arrive and leave.")
    payment: Payment = Field(Payment(), description="The fee and the bonus.")
    questionnaires: Questionnaires = Field(
        (), description="Questions of your own, asked before or after the task."
    )
    texts: Texts = Field(Texts(), description="Every text that a participant sees.")

    @property
    def fingerprint(self) -> str:
        """A citable hash of the design and the plan."""
        return fingerprint_of(self.design, self.plan)

    @property
    def largest_payment(self) -> Decimal:
        """The fee and the bonus of someone who earns every point."""
        return self.payment.fee + self.payment.bonus_for(self.design.most_points)
