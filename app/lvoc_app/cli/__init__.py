"""The `lvoc` command: one thin module for each subcommand."""
