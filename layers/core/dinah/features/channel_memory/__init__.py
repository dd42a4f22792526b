"""A server's control over what is remembered in its channels."""
