"""A programming club on vjudge. The webhook imports this package, so it stays empty."""
