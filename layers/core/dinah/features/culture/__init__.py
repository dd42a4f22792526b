"""Rules of conduct above any persona."""
