"""Apart from preferences.py, since the webhook lists them and loads nothing that writes records."""

STYLES = ("caring", "reserved", "mysterious", "playful", "jealous")
