from decimal import Decimal

import pytest

from lvoc_app.studies.payment import Payment
from lvoc_app.studies.spec import StudySpec


@pytest.mark.parametrize(
    ("settings", "points", "bonus"),
    [
        ({"bonus_per_point": 0.005}, 205, "1.03"),  # a half rounds up; in floats it is 1.02
        ({"bonus_per_point": 0.005, "bonus_cap": 5}, 3600, "5.00"),
        ({"bonus_per_point": 0.005, "bonus_cap": 0}, 3600, "0.00"),
        ({"bonus_per_point": "none"}, 3600, "0.00"),
    ],
)
def test_a_bonus_is_exact_to_the_cent(settings, points, bonus):
    assert str(Payment.parse(settings).bonus_for(points)) == bonus


def test_a_part_of_the_fee_never_exceeds_it():
    shares = [str(Payment(fee=5).part_fee_for(trials, 600)) for trials in (0, 80, 700)]
    assert shares == ["0.00", "0.67", "5.00"]


def test_the_largest_payment_follows_the_design():
    payment = {"fee": 6, "bonus_per_point": 0.001}
    assert StudySpec.parse({"payment": payment}).largest_payment == Decimal("9.60")
    short = StudySpec.parse({"payment": payment, "design": {"phases": ["transfer"]}})
    assert short.largest_payment == Decimal("8.00")
