"""/chat. It has only a spec, since its command stands for a message."""
