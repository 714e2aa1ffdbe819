"""`python -m worldatlas_core` is the command `worldatlas`."""

from ._cli import main

if __name__ == "__main__":
    main(prog_name="worldatlas")
