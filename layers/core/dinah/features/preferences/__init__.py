"""What a person chooses: the story's start, her style and their time zone."""
