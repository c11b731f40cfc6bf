"""The one error that users are meant to read."""


class UserError(Exception):
    """A fault in the user's input. The message names the file, the cause and the way out."""
