"""Taking words back: a reply answered anew, an exchange removed, or a fresh conversation."""
