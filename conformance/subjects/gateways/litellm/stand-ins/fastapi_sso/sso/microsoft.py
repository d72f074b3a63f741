"""See base.py."""


class MicrosoftSSO:
    pass
