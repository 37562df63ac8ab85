"""What a study pays."""

from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from lvoc.settings import Settings

Amount = Annotated[Decimal, Field(ge=0, le=100_000, decimal_places=2)]
Rate = Annotated[Decimal, Field(gt=0, le=100, decimal_places=8)]


class Payment(Settings):
    currency: str = Field(
        "USD", pattern=r"^[A-Z]{3}$", description="The currency's ISO code, such as USD or GBP."
    )
    fee: Amount = Field(
        Decimal(0),
        description="The fee for a finished run, as set at the recruiter. "
        "A partial run is owed its share.",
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

    @field_validator("bonus_per_point", mode="wrap")
    @classmethod
    def _rate_or_none(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(
                'give an amount above 0 and up to 100, with a point as in 0.005, or "none"'
            ) from None


def cents(amount: Decimal) -> int:
    return int(amount * 100)


def _rounded(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
