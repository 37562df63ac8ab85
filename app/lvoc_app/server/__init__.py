"""Assemble the app, and run it with its worker."""
