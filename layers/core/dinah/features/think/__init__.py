"""Deep thinking: a bounded tree of thoughts. See docs/reference/replies.md."""
