"""Queued and timed work: the worker, the dispatcher, the outbox, the sender and the scheduler."""
