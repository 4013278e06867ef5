"""The one error that users are meant to read."""


class PoplinkError(Exception):
    """Something the user can mend. The message names the cause and the cure, and holds no name, date or address."""
