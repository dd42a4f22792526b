"""Where formulas are worked out."""

from dinah.core.settings.values import Section


class MathsSettings(Section):
    maths_function: str | None = None
    """Internal: the template sets it to the Lambda function that works formulas out."""
