"""Every text that a participant sees, in the order of the screens."""

from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from lvoc.settings import Settings
from lvoc_app.studies.placeholders import check_placeholders, listed
from lvoc_app.studies.questionnaires import readable

_CONSENT = """\
You are invited to take part in a study of how people learn and make quick decisions. You will \
see colour words and respond to them with the keyboard.

- Taking part is voluntary. You may withdraw on any page, which erases your data.
- We record your key presses, their timing, and technical facts about your browser and screen. \
We do not record your IP address.
- An ID from a recruiting site is used only to pay or credit you, to prevent repeats, and to \
join your sessions if there are several. If you withdraw, we keep a scrambled form of it, tied to \
none of your data, until the study is over, so that nobody takes part twice.
- Your responses may be published and shared in a form that does not identify you.

By agreeing, you confirm that you are at least 18 years old and have read the above."""

_INSTRUCTIONS = """\
You will see colour words, one at a time. Each is printed in an ink of another colour. For each \
word, you may do either of two tasks:

- **Name the ink:** press the key for the colour that the word is printed in.
- **Read the word:** press the key for the colour that the word spells.

Each time, only one of the two tasks earns points. Try to earn as many points as you can.

You have **{deadline} seconds** to respond. After that, you earn nothing for that word."""

_DEBRIEF = """\
This study is about how people learn when mental effort pays. Naming the ink takes more effort \
than reading the word. Which of the two paid depended on the word and how it looked, and in the \
last parts some combinations paid differently from what the earlier parts suggested. Most people \
find those hard, and that is what we study.

Please do not tell others about this, as they may take part too."""

_LETTERS = "XXXXX"
_LEADS = ("deadline", "minutes", "trials")


def _text(default: str, where: str, *placeholders: str, markdown: bool = False) -> Any:
    notes = [where, *["Markdown."] * markdown]
    if placeholders:
        notes.append(f"It may hold {listed(placeholders)}.")
    return Field(
        default,
        min_length=1,
        max_length=50_000 if markdown else 1000,
        description=" ".join(notes),
        json_schema_extra={"markdown": markdown, "placeholders": list(placeholders)},
    )


class Texts(Settings):
    language: str = Field(
        "en",
        pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}$",
        description="The texts' language tag, such as de or pt-BR.",
    )
    right_to_left: bool = Field(False, description="Whether the language is written that way.")

    next: str = _text("Continue", "The button that leads on.")
    full_screen: str = _text("Full screen", "The button that offers full screen.")
    reference: str = _text("Reference: {participant}", "The run's ID, at the foot.", "participant")
    answer_needed: str = _text(
        "Please answer this question.", "Under a question that was left out."
    )
    number_needed: str = _text(
        "Please give a number from {least} to {most}.",
        "Under an answer that is no number, or is out of range.",
        "least",
        "most",
    )
    whole_number_needed: str = _text(
        "Please give a whole number from {least} to {most}.",
        "The same, where only whole numbers are accepted.",
        "least",
        "most",
    )
    pilot: str = _text("Pilot run", "The mark on a pilot run.")
    no_script: str = _text(
        "This study needs JavaScript. Please turn it on, and reload the page.",
        "Shown where JavaScript is off.",
    )

    welcome: str = _text(
        "This takes about {minutes} minutes, with breaks. You need a computer with a keyboard, "
        "and a quiet place.",
        "Above the consent form.",
        *_LEADS,
    )
    consent: str = _text(_CONSENT, "The consent form, stored with each run.", markdown=True)
    consent_agree: str = _text("I agree to take part", "The button that gives consent.")
    consent_decline: str = _text("I do not agree", "The button that declines.")

    vision_title: str = _text("Colour vision", "The heading of the colour-blindness question.")
    vision_question: str = _text(
        "Are you colour-blind, or do you find some colours hard to tell apart?",
        "The colour-blindness question.",
    )
    vision_no: str = _text("No", "The answer that lets a person go on.")
    vision_yes: str = _text("Yes", "The answer that screens a person out.")

    keys_title: str = _text("Check your keyboard", "The heading of the key check.")
    keys: str = _text(
        "Rest four fingers of each hand on these keys, then press each key as it lights up. "
        "If your keyboard has other letters in these places, go by the place.",
        "The key check.",
    )
    keys_prompt: str = _text("Press {key}", "The key to press in the check.", "key")
    keys_leave: str = _text("A key does not work: leave the study", "The way out of the check.")

    instructions_title: str = _text("Instructions", "The heading of the instructions.")
    instructions: str = _text(
        _INSTRUCTIONS, "The instructions. Never hint at the rule.", *_LEADS, markdown=True
    )
    cues: str = _text(
        "The words will not all look alike. These are the ways in which they can appear:",
        "Above the examples in a design with cues, such as fonts or frames.",
    )
    chance: str = _text(
        "Sometimes, neither of the two tasks earns points.",
        "In the instructions of a design where the right answer does not always pay.",
    )
    earned_meaning: str = _text(
        "Bold, with a plus: you earned these points.", "Beside the example of earned points."
    )
    missed_meaning: str = _text(
        "Plain, with no plus: you missed these points.", "Beside the example of missed points."
    )
    bonus: str = _text(
        "Your points are paid as a bonus: {rate} for every 100 points.",
        "In the instructions of a study with a bonus; the rate is the money for 100 points.",
        "rate",
    )
    bonus_cap: str = _text("The largest bonus is {cap}.", "Added if the bonus has a cap.", "cap")
    no_bonus: str = _text(
        "Your points do not change your payment or credit.",
        "In the instructions of a study without a bonus.",
    )

    quiz_title: str = _text("A few questions", "The heading of the quiz.")
    quiz_failed: str = _text(
        "At least one answer was wrong. Please read the instructions again.",
        "Above the instructions after a wrong answer.",
    )
    quiz_tasks: str = _text("What may you do when a word appears?", "The question on the tasks.")
    quiz_tasks_ink: str = _text("Only name the ink", "A wrong answer on the tasks.")
    quiz_tasks_word: str = _text("Only read the word", "A wrong answer on the tasks.")
    quiz_tasks_either: str = _text("Name the ink or read the word", "The right answer on them.")
    quiz_feedback: str = _text("What does this mean?", "The question on each form of feedback.")
    quiz_earned: str = _text("I earned these points", "The right answer for bold points.")
    quiz_missed: str = _text("I missed these points", "The right answer for plain points.")
    quiz_deadline: str = _text("How long do you have to respond?", "The question on the deadline.")
    quiz_seconds: str = _text("{deadline} seconds", "The right answer on it.", "deadline")
    quiz_unlimited: str = _text("As long as I like", "The wrong answer on the deadline.")

    progress: str = _text("Your progress", "The name of the list of parts, for screen readers.")
    practice: str = _text("Practice", "Training's name in the list of parts.")
    part: str = _text("Part {number}", "A rewarded block's name in the list of parts.", "number")
    start: str = _text("Press the space bar to go on", "The button that starts a block.")
    start_hint: str = _text(
        "Keep your fingers on the keys. Esc pauses the task.", "Beside that button."
    )
    training_title: str = _text("Learn the keys", "The heading before training.")
    training: str = _text(
        "Each colour has its own key. You will see a row of letters in one colour: press that "
        "colour's key. Take your time. The keys are shown only in the first half, so learn them "
        "by heart.",
        "Before training.",
    )
    repeat_title: str = _text("Some more practice", "The heading before training is repeated.")
    repeat: str = _text(
        "The keys take a while to learn. Please look at them again, and try another round. "
        "Being right matters more than being fast.",
        "Before training is repeated.",
    )
    ready_title: str = _text("Now for points", "The heading before the first rewarded block.")
    ready: str = _text(
        "For each word, name the ink or read the word, within {deadline} seconds. "
        "You will see the keys again at each break.",
        "Before the first rewarded block.",
        *_LEADS,
    )
    break_title: str = _text("Take a break", "The heading of a break.")
    break_points: str = _text(
        "You earned {points} points in the last part.", "At the break after a block.", "points"
    )
    break_points_since: str = _text(
        "You have earned {points} points since the start of part {number}.",
        "At the break after a block that had breaks inside it.",
        "points",
        "number",
    )
    break_rest: str = _text("Rest for a moment, and go on when you are ready.", "At every break.")
    paused_title: str = _text("Paused", "The heading after a reload, a hidden tab or Esc.")
    paused: str = _text("You will go on from where you stopped.", "On that screen.")

    stage: str = _text("The task's display", "The name of the canvas, for screen readers.")
    get_ready: str = _text("Get ready", "Shown just before a block's first stimulus.")
    training_stimulus: str = _text(_LETTERS, "The letters shown in training.")
    training_correct: str = _text("correct", "After the right key in training.")
    training_wrong: str = _text("The right key is {key}", "After a wrong key in training.", "key")
    too_slow: str = _text("Too slow", "After a time-out.")

    demographics_title: str = _text("About you", "The heading of the demographics form.")
    demographics: str = _text(
        "The task is over. These questions are optional: leave out any that you like.",
        "Above the demographics form.",
    )
    age: str = _text("Age in years", "The question on age.")
    gender: str = _text("Gender", "The question on gender.")
    gender_female: str = _text("Female", "The answer stored as female.")
    gender_male: str = _text("Male", "The answer stored as male.")
    gender_nonbinary: str = _text("Non-binary", "The answer stored as nonbinary.")
    gender_other: str = _text("Another", "The answer stored as other.")
    handedness: str = _text("The hand that you write with", "The question on handedness.")
    handedness_left: str = _text("Left", "The answer stored as left.")
    handedness_right: str = _text("Right", "The answer stored as right.")
    handedness_both: str = _text("Either", "The answer stored as both.")
    first_language: str = _text("First language", "The question on language.")
    no_answer: str = _text("Prefer not to say", "The answer that stores nothing.")

    finished_title: str = _text("Thank you", "The heading after a finished run.")
    finished: str = _text(
        "All your responses are saved. You earned {points} points from part {number} on, "
        "and {total} in all.",
        "After a finished run; the points are those of the last block, which begins at that part.",
        "points",
        "number",
        "total",
    )
    finished_blind: str = _text(
        "All your responses are saved.",
        "The same for someone who came by a re-entry link, while the study is blind.",
    )
    finished_bonus: str = _text("Your bonus is {bonus}.", "Added if there is a bonus.", "bonus")
    debrief_title: str = _text("About this study", "The heading of the debrief.")
    debrief: str = _text(
        _DEBRIEF, "The debrief, which leaves the server only for a finished run.", markdown=True
    )
    code: str = _text("Your code", "Above the code of every ending.")
    go_back: str = _text(
        "Finish and go back to where you signed up", "The link to an ending's return address."
    )
    ended_title: str = _text("Thank you for your time", "The heading of every other ending.")
    declined: str = _text("You have chosen not to take part.", "After declining.")
    phone: str = _text(
        "This study needs a computer with a keyboard. You can open the same link on one, "
        "or stop here.",
        "On a phone or tablet.",
    )
    color_blindness: str = _text(
        "This study depends on telling colours apart, so we cannot include you this time.",
        "After reporting colour blindness.",
    )
    keyboard: str = _text(
        "This study needs all eight keys, so we cannot include you with this keyboard. "
        "You can open the same link on another computer, or stop here.",
        "After reporting a key that does not work.",
    )
    not_eligible: str = _text(
        "This session is only for people who finished the earlier one, so we cannot include you.",
        "In a study that follows another, for someone who did not finish that one.",
    )
    other_study: str = _text(
        "You have taken part in a closely related study, so we cannot include you in this one.",
        "For someone who took part in another of the server's studies.",
    )
    training_failed: str = _text(
        "The keys are hard to learn, and the rest of the study depends on them, so it ends here.",
        "After the last failed round of training.",
    )
    full: str = _text("This study has all the participants that it needs.", "When it is full.")
    study_over: str = _text(
        "This study has ended, so it can no longer be continued.",
        "For an unfinished run, once the study's IDs are purged.",
    )
    withdrawn: str = _text(
        "You have withdrawn, and your data is erased.",
        "After withdrawing, once no file of the server's holds the data.",
    )
    withdrawn_pending: str = _text(
        "You have withdrawn, and your data is no longer in the study. The server is still "
        "removing it from its files. You need not wait for that.",
        "After withdrawing, until then.",
    )
    withdrawn_id: str = _text(
        "So that nobody takes part twice, we keep a scrambled form of your ID until the study is "
        "over. It is tied to none of your data.",
        "Before and after withdrawing, for someone who has an ID.",
    )
    withdrawn_copies: str = _text(
        "This page cannot reach files that the researchers have already downloaded, their own "
        "backups, or the recovery log of a separate database server. Please ask them about those.",
        "Before and after withdrawing.",
    )

    withdraw: str = _text("Withdraw", "The button at the foot that offers withdrawal.")
    withdraw_title: str = _text("Withdraw from the study?", "The heading of its confirmation.")
    withdraw_warning: str = _text(
        "This ends the study and erases all your responses. It cannot be undone, and you cannot "
        "start again. You will still get a code.",
        "The confirmation.",
    )
    withdraw_confirm: str = _text("Withdraw and erase my data", "The button that withdraws.")
    withdraw_cancel: str = _text("Go back", "The button that does not.")

    returning_title: str = _text("Have you been here before?", "The heading on a shared computer.")
    returning: str = _text(
        "Someone has already started this study in this browser.",
        "Shown when a link without an ID finds an earlier run.",
    )
    returning_same: str = _text("That was me", "The button that resumes that run.")
    returning_new: str = _text("I am someone else", "The button that starts clean.")
    waiting_title: str = _text("One moment", "The heading while the server is awaited.")
    offline: str = _text(
        "We cannot reach the server, and will keep trying. Please check your connection, and keep "
        "this page open. It goes on by itself as soon as everything is saved.",
        "Shown there once a request has failed.",
    )
    retry: str = _text("Try again", "The button after a failure.")
    taken_over_title: str = _text("Open somewhere else", "The heading in a tab that was replaced.")
    taken_over: str = _text(
        "The study is now open in another tab or window. You can close this one.", "In that tab."
    )
    take_back: str = _text("Go on here instead", "The button that takes the run back.")
    refused_title: str = _text("We cannot go on", "The heading of the texts below.")
    bad_link: str = _text(
        "This link is incomplete or has expired. Please open the study again from where you "
        "signed up, or ask the researcher.",
        "For a link with a missing or unfilled ID, or a wrong ticket or token.",
    )
    not_open: str = _text("This study has not opened yet.", "For a draft study.")
    station: str = _text("Please ask the experimenter to start the study.", "At a lab station.")
    already_enrolled: str = _text(
        "You have already started this study. Please go on in the browser that you used, or ask "
        "the researcher for a link that lets you back in.",
        "For a known ID in a browser that does not hold its run.",
    )
    already_ended: str = _text(
        "You have already completed your part in this study. If you still need your code, open "
        "the link in the browser that you used, or ask the researcher.",
        "The same, once that run has ended.",
    )
    already_withdrawn: str = _text(
        "You have withdrawn from this study, and cannot take part again.",
        "For an ID that has withdrawn.",
    )
    too_early: str = _text(
        "It is too early for this session. Please open the same link again from {time}.",
        "In a study that follows another, before the delay has passed.",
        "time",
    )
    retired: str = _text(
        "Someone else has started in this browser since this page was opened. If you pressed "
        "Back, press Forward. Otherwise open your own link in a new tab, or ask the experimenter.",
        "On an earlier person's page, once the next one has started.",
    )
    failed: str = _text(
        "Something went wrong. Please try again. If that does not help, send the researcher the "
        "message below.",
        "For any other failure.",
    )

    def untranslated(self) -> list[str]:
        """The names of the texts that are still in English, in a study that is not."""
        if self.language.partition("-")[0] == "en":
            return []
        return [
            name
            for name, field in type(self).model_fields.items()
            if self._notes(name) and getattr(self, name) == field.default != _LETTERS
        ]

    @classmethod
    def is_markdown(cls, name: str) -> bool:
        return bool(cls._notes(name).get("markdown"))

    @classmethod
    def _notes(cls, name: str) -> dict[str, Any]:
        notes = cls.model_fields[name].json_schema_extra
        return notes if isinstance(notes, dict) else {}

    @field_validator("*")
    @classmethod
    def _known_placeholders(cls, text: Any, info: ValidationInfo) -> Any:
        if notes := cls._notes(info.field_name or ""):
            check_placeholders(readable(text), notes["placeholders"])
        return text
