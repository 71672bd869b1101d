"""Results for people: one plain-data summary, rendered to the terminal, JSON and HTML."""
