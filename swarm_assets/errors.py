"""The errors that users are meant to read."""


class UserError(Exception):
    """A fault in the user's input. The message names the file, the cause and the way out."""


class NothingToLearnError(UserError):
    """Too few examples to train on: an error for a command, and a skipped step in Dagster's UI."""
