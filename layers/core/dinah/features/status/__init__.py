"""/ping and /help."""
