"""Files: tables, polytopes in other tools' formats, and LaTeX documents."""
