"""Deep thinking: a bounded tree of thoughts. See docs/thinking.md."""
