"""The search for the models that a table favours."""
