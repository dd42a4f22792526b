"""Stand-ins for engine that cannot run here. Each speaks real HTTP on loopback."""
