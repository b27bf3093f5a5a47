"""What the robot says to a person who blocks its path."""

from typing import NamedTuple


class Phrases(NamedTuple):
    """The request to pass, the announcement of a touch and the thanks, in one language."""

    request: str
    announcement: str
    thanks: str


# The keys are NAOqi's names for its voices.
PHRASES = {
    "English": Phrases("Excuse me, may I pass?", "I am going to tap your hand.", "Thank you."),
    "Chinese": Phrases("不好意思，可以让我过一下吗？", "我要轻轻碰一下您的手。", "谢谢。"),  # noqa: RUF001
    "Dutch": Phrases("Pardon, mag ik er even langs?", "Ik ga uw hand even aanraken.", "Dank u wel."),
    "French": Phrases("Excusez-moi, puis-je passer ?", "Je vais vous toucher la main.", "Merci."),
    "German": Phrases("Entschuldigung, darf ich vorbei?", "Ich berühre gleich Ihre Hand.", "Danke."),
    "Italian": Phrases("Mi scusi, posso passare?", "Sto per toccarle la mano.", "Grazie."),
    "Japanese": Phrases("すみません、通してください。", "手に軽く触れます。", "ありがとうございます。"),
    "Spanish": Phrases("Disculpe, ¿me deja pasar?", "Voy a tocarle la mano.", "Gracias."),
}
