"""What Headlight raises and warns of."""


class Error(Exception):
    """Anything that Headlight raises. The message names the cause and, where there is one, the remedy."""

    __module__ = "headlight"


class InputError(Error, ValueError):
    """The arguments, settings or files are at fault. `setting` is the keyword to change, or is empty."""

    __module__ = "headlight"
    setting: str = ""


class NonFiniteError(Error, ArithmeticError):
    """A loss or a gradient is NaN or infinite. No weight has changed."""

    __module__ = "headlight"


class HeadlightWarning(UserWarning):
    """Something that the user may have meant otherwise."""

    __module__ = "headlight"


class Unwinding(BaseException):
    """Carries the end of an analysis's pass through a Python layer, past any `except Exception`."""
