"""A small design that uses every setting, and none of the paper's names."""

from lvoc import Design

WARM, COOL = ["red", "orange", "yellow"], ["blue", "green"]

ODD = Design(
    groups=[1, 300],
    factor="jackpot",
    factor_unit="tokens",
    training_trials=0,
    blank_jitter_ms=250,
    counterbalance=True,
    max_in_a_row={"stimulus": 1, "task": 5},
    orders=[["learn", "probe", "mixed"], ["mixed", "learn", "probe"]],
    blocks=[
        {
            "name": "learn",
            "stake": 3,
            "chance": 0.75,
            "breaks": 2,
            "stimuli": [
                {"position": "left", "pays": ["cn", "wr"], "trials": 16},
                {"position": "above", "pays": ["wr", "cn"], "trials": 15},
            ],
        },
        {
            "name": "probe",
            "test": True,
            "stimuli": [
                {"type": "warm", "inks": WARM, "words": COOL, "pays": "cn", "trials": [9, 12]},
                {"type": "cool", "inks": COOL, "words": WARM, "pays": "wr", "trials": [12, 9]},
            ],
        },
        {
            "name": "mixed",
            "test": True,
            "stimuli": [
                {"type": "warm", "inks": WARM, "pays": "cn", "trials": 10, "stake": [7, 100]},
                {"type": "warm", "inks": WARM, "pays": "wr", "trials": 4, "stake": 1},
                {"type": "cool", "inks": COOL, "pays": "wr", "trials": 10},
            ],
        },
    ],
)
