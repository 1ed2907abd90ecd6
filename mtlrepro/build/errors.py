class BuildError(Exception):
    """A notebook, a page or Sphinx failed. The message is for the terminal, and is never saved."""
