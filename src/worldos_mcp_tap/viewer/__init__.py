"""What a player looks at: the web server with its page and element, and the terminal view."""
