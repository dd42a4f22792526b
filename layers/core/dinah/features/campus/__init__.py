"""The campus skill: SIGAA, the restaurant's menu and meal bookings. docs/operators/club-and-campus.md describes it."""
