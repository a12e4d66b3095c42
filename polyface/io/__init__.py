"""Files of polytopes in other tools' formats, of claims and of contrasts."""
