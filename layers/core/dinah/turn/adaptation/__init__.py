"""Fits her style and her questions to the person, with no model call. See docs/reference/replies.md."""
