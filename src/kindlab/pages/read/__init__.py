"""From Markdown to commands, with the output that the page shows for each."""
