"""`python -m slicebed` is the `slicebed` command."""

from slicebed.cli import main

if __name__ == "__main__":
    main()
