"""What people read: HTML and Markdown reports, summaries, differences and documentation tables."""
