"""The built-in drivers. Each is imported only when a capabilities file uses it."""
