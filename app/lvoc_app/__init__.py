"""The server and the command line. Importing this package loads nothing."""
