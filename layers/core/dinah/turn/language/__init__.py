"""Reading text in several languages with word lists, and no model."""
