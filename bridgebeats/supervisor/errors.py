class SetupError(Exception):
    """Something about the settings or the machine that the operator must put right."""
