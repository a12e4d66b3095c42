"""``python -m polyface`` is the ``polyface`` command."""

from polyface.cli.main import main

if __name__ == "__main__":
    main()
