"""What a study pays."""

import re
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from lvoc.settings import Settings

Amount = Annotated[Decimal, Field(ge=0, le=100_000, decimal_places=2)]
Rate = Annotated[Decimal, Field(gt=0, le=100, decimal_places=8)]


class Payment(Settings):
    currency: str = Field(
        "USD",
        description="The currency's three-letter code, such as USD or GBP. "
        "It freezes when the first participant starts.",
    )
    fee: Amount = Field(
        Decimal(0),
        description="What you pay for a finished run, as you have set it at the recruiter. "
        "Someone who stops early is owed a share of it.",
    )
    screen_out_fee: Amount = Field(
        Decimal(0),
        description="What the recruiter itself pays someone who is screened out, as you have set "
        "it there. It comes off the share of the fee for someone who fails the key training.",
    )
    bonus_per_point: Rate | Literal["none"] | None = Field(
        None,
        description='The bonus for one point (0.001 is a tenth of a cent), or "none". '
        "A study must choose before it opens.",
    )
    bonus_cap: Amount | None = Field(None, description="The largest bonus for one person.")

    @property
    def pays_bonus(self) -> bool:
        return isinstance(self.bonus_per_point, Decimal)

    def bonus_for(self, points: int) -> Decimal:
        rate = self.bonus_per_point if isinstance(self.bonus_per_point, Decimal) else Decimal(0)
        bonus = rate * points if self.bonus_cap is None else min(rate * points, self.bonus_cap)
        return _rounded(bonus)

    def part_fee_for(self, trials: int, whole_run: int) -> Decimal:
        return _rounded(self.fee * min(trials, whole_run) / whole_run)

    @field_validator("currency")
    @classmethod
    def _three_letters(cls, code: str) -> str:
        if not re.fullmatch("[A-Za-z]{3}", code):
            raise ValueError("give the currency's three letters, such as USD, GBP or EUR")
        return code.upper()

    @field_validator("bonus_per_point", mode="wrap")
    @classmethod
    def _rate_or_none(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value.lower() if isinstance(value, str) else value)
        except ValidationError:
            raise ValueError(
                'give an amount above 0 and up to 100, with a point as in 0.005, or "none"'
            ) from None


def cents(amount: Decimal) -> int:
    return int(amount * 100)


def _rounded(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
