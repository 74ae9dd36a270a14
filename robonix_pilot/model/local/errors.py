"""Why there is no local model. Each message is one line for the user."""


class LocalModelError(Exception):
    """The local model was named wrongly, or did not start."""


class NoServerError(LocalModelError):
    """This machine cannot get a server or any weights, through no mistake of the user's."""
