"""The questionnaires that come with lvoc, as a study file would give them."""

from typing import Any

# Open questions come first, since the later ones suggest what there was to notice.
_STRATEGY = {
    "name": "strategy",
    "title": "How you played",
    "when": "after",
    "introduction": "The task is over. There are no right or wrong answers here, and they do not "
    "change your payment. Please answer in order, and write nothing that could identify you.",
    "rating_options": ["Not at all", "A little", "Somewhat", "Mostly", "Completely"],
    "items": [
        {
            "name": "approach",
            "kind": "text",
            "text": "How did you decide whether to name the ink or to read the word?",
        },
        {
            "name": "noticed",
            "kind": "choice",
            "text": "Did you notice a rule for which of the two earned points?",
            "options": ["No", "I am not sure", "Yes"],
            "codes": ["no", "unsure", "yes"],
        },
        {
            "name": "rule",
            "kind": "text",
            "text": "If you noticed a rule, or have a guess, please describe it.",
        },
        {
            "name": "basis",
            "kind": "choice",
            "text": "Near the end, what did you mostly go by?",
            "options": [
                "One thing about what was shown, such as its ink or its word",
                "A combination of two things about what was shown",
                "Which keys had earned points",
                "What had worked just before",
                "Nothing: I guessed, or always did the same",
            ],
            "codes": ["one_feature", "combination", "keys", "last_trial", "nothing"],
        },
        {"name": "knew", "text": "Near the end, I knew what would earn points before I pressed."},
        {"name": "surprised", "text": "Near the end, the points surprised me.", "reverse": True},
        {"name": "explain", "text": "I could teach someone else how to earn the most points."},
        {"name": "effort", "text": "Naming the ink took more effort than reading the word."},
        {
            "name": "notes",
            "kind": "choice",
            "text": "Did you write anything down to help you during the task?",
            "options": ["No", "Yes"],
            "codes": ["no", "yes"],
        },
    ],
    "scales": [{"name": "awareness", "items": ["knew", "surprised", "explain"]}],
}

PROBES: dict[str, dict[str, Any]] = {"strategy": _STRATEGY}
