"""The console in the browser. It reaches pilots only through the Control API."""
