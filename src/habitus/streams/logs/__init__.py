"""Reading logs as people save them: cells of text, then numbers, times and actions."""
