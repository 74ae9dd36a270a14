"""Each setting's one declaration, and the loader for the YAML files that users write."""
