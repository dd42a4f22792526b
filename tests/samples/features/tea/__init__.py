"""A feature for the tests alone: it remembers what a person brews, and tells them when it is ready."""
