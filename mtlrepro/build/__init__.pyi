from .session import start as start
