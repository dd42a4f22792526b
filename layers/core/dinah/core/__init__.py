"""The types that every other layer uses, and the interfaces that features and transports implement."""
