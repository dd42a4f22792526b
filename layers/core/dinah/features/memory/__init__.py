"""A person's control over what is remembered of them."""
