"""Sections of a document in; terminal text, Markdown, HTML and xlsx out."""
