"""Makes the text of users and clusters safe to show."""
