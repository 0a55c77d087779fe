"""A results folder or a foreign log in, typed records and series out."""
