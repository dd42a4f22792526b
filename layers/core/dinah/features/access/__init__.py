"""Who may spend model calls."""
