"""The console: the Django admin, with a front page that says how the service is doing."""
