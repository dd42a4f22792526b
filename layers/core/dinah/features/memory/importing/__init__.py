"""Reads past messages from the files of other chat tools, and from our own export."""
