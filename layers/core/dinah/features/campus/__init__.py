"""The campus skill: SIGAA, the restaurant's menu and meal bookings. docs/campus.md describes it."""
