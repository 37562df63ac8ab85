"""A participant who knows only what the screen shows, and uses only the keyboard."""

from pathlib import Path

from lvoc.task.design import PAPER

EYES = Path(__file__).with_name("eyes.js")
BLOCK_STORAGE = """Object.defineProperty(window, "localStorage", {
    get() { throw new DOMException("Access is denied.", "SecurityError"); } });"""
_KEY_STRIP = """() => [...document.querySelectorAll(".guide [data-key]")].map((key) => ({
    key: key.dataset.key,
    ink: key.querySelector(".ink").getAttribute("fill"),
    word: key.querySelector(".word").textContent,
}))"""


def name_the_ink(word, ink):
    return ink


class Person:
    """`pressed` holds the word, the ink and the key of each trial that was answered."""

    def __init__(self, page, design=PAPER, pressed=None):
        self.page, self.design = page, design
        self.pressed = [] if pressed is None else pressed
        page.add_init_script(path=EYES)

    def open(self, link):
        self.page.goto(link)
        return self

    def in_new_tab(self, link):
        return Person(self.page.context.new_page(), self.design, self.pressed).open(link)

    def at(self, screen):
        """Wait for a screen, and return its text."""
        self.page.wait_for_selector(f"[data-screen={screen}]", state="visible")
        return self.page.inner_text(f"[data-screen={screen}]")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def on(self, screen, *keys):
        self.at(screen)
        self.press(*keys)

    def enrol(self):
        """From the consent form to the first block's screen, in a study without questions."""
        self.on("consent", "Tab", "Enter")
        self.on("keys", *self.design.keys)
        self.on("instructions", "Tab", "Enter")
        return self

    def start(self, screen):
        self.at(screen)
        inks = {color.ink: color.name for color in self.design.colors}
        self.keys = {inks[key["ink"]]: key["key"] for key in self.page.evaluate(_KEY_STRIP)}
        self.press("Space")
        return self

    def see(self):
        """The next stimulus's word and ink, or None once another screen is up."""
        if not (shown := self.page.evaluate("nextStimulus()")):
            return None
        words = {color.word: color.name for color in self.design.colors}
        inks = {color.ink: color.name for color in self.design.colors}
        return words.get(shown["text"].replace(" ", "")), inks[shown["color"]]

    def answer(self, stimulus, choose=name_the_ink):
        """`choose` gives a colour, or None to let the time run out."""
        key = self.keys.get(choose(*stimulus))
        self.pressed.append((*stimulus, key))
        if key:
            self.press(key)

    def play(self, trials, choose=name_the_ink):
        for _ in range(trials):
            self.answer(self.see(), choose)
        return self

    def finish(self, *blocks):
        """Play blocks, each given as its screen and its number of trials; return the code."""
        for screen, trials in blocks:
            self.start(screen).play(trials)
        return self.code("finished")

    def code(self, screen):
        self.at(screen)
        return self.page.inner_text(f"[data-screen={screen}] .code")

    def return_address(self):
        link = self.page.locator(".departure a:visible")
        return link.get_attribute("href") if link.count() else None

    def stranded(self):
        """Wait until the page says that the server cannot be reached."""
        self.page.wait_for_selector("#retry", state="visible")
        return self.at("waiting")

    def withdraw(self):
        self.page.focus("#withdraw")
        self.press("Enter", "Tab", "Enter")

    def drawn(self):
        return self.page.evaluate("drawn")
