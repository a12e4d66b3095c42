"""The models among which a Bayes factor chooses."""
