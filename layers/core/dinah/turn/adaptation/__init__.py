"""Fits her manner and her questions to the person, with no model call. See docs/adaptation.md."""
