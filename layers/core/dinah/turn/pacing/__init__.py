"""The shape of a reply: its parts, their delays and its questions. Code keeps these, whatever a model writes."""
