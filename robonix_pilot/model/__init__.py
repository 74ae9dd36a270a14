"""The chat client for OpenAI-compatible servers, speech to text, and the local model."""
