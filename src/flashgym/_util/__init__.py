"""Small helpers that any package may use. They know nothing of games or tasks."""
