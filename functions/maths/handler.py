from dinah.features.maths.function import handle

__all__ = ["handle"]
