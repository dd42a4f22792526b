"""The work itself. Only the child process imports this: it needs SymPy, and sets timers and limits."""
