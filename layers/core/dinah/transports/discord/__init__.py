"""Discord's side: the webhook, the commands and the delivery of replies."""
