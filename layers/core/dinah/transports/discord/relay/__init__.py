"""The relay: listens on Discord's gateway, and posts what is meant for the bot to `/events`."""
