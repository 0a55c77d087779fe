STOPPED = "stopped on request"


class Problem(Exception):
    """Something the user should read.

    The message is the cause, as a sentence without its full stop.
    """
