""" "Ask about this", in a message's menu."""
