"""Exact polytopes. Nothing here knows any statistics."""
