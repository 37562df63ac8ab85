"""Everything that describes a study, as one value."""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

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
    color_blindness: bool = Field(
        True, description="Turn away people who say that they are colour-blind."
    )
    other_studies: bool = Field(
        True, description="Turn away people who took part in another study on this server."
    )
    quiz: bool = Field(
        True, description="Give a short quiz, to check that people understood the instructions."
    )


class StudySpec(Settings):
    name: Annotated[str, written_as(_NAME)] = Field(
        "stroop",
        pattern=r"^[a-z][a-z0-9-]{0,39}$",
        description="The name in links and exports, of lower-case letters, digits and hyphens. "
        "Only a draft can be renamed.",
    )
    title: str = Field(
        "Colour and word study",
        min_length=1,
        max_length=200,
        description="The title, which participants see too.",
    )
    blind: bool = Field(
        False,
        description="Hide participants' points, choices and answers from you until the study "
        "closes, so that they cannot sway your decisions.",
    )
    demographics: Literal["none", "optional"] = Field(
        "none",
        description="Whether to ask for age, gender, handedness and first language after the task. "
        "People may skip each question.",
    )
    design: Design = Field(
        Design(), description="The experiment itself. It freezes when the first participant starts."
    )
    plan: Plan = Field(
        Plan(),
        description="Who is excluded, when to stop and what is tested. It freezes with the design.",
    )
    screening: Screening = Field(Screening(), description="Who is turned away before they start.")
    recruiting: Recruiting = Field(
        Recruiting(),
        description="How people arrive from a recruiting site, and how they go back to it.",
    )
    payment: Payment = Field(Payment(), description="The fee and the bonus.")
    questionnaires: Questionnaires = Field(
        (), description="Questions of your own, asked before or after the task."
    )
    texts: Texts = Field(Texts(), description="Every text that a participant sees.")

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        self.plan.check(self.design)
        if self.recruiting.follows == self.name:
            raise ValueError("recruiting.follows: a study cannot follow itself")
        return self

    @property
    def fingerprint(self) -> str:
        """A citable hash of the design and the plan."""
        return fingerprint_of(self.design, self.plan)

    @property
    def largest_payment(self) -> Decimal:
        """The fee and the bonus of someone who earns every point."""
        return self.payment.fee + self.payment.bonus_for(self.design.most_points)
