"""The back end that compiles any model from its own steps, as they are written."""
