"""`sudo python emulation/run.py [WORKLOAD] …`: set the machine up, then be `slicebed emulate`.

With `--train AGENT` it is `slicebed train AGENT --measured` instead. This script runs before
anything is installed, so it imports the standard library alone.
"""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PYTHON = CHECKOUT / ".venv" / "bin" / "python"


def slicebed_arguments(given: "list[str]") -> "list[str]":
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--train", metavar="AGENT")
    own, rest = parser.parse_known_args(given)
    return ["train", own.train, "--measured", *rest] if own.train else ["emulate", *rest]


def main() -> None:
    given = sys.argv[1:]
    asks_help = "--help" in given or "-h" in given
    if not (asks_help and PYTHON.with_name("slicebed").exists()):
        if os.geteuid() != 0:
            command = shlex.join(["sudo", "python3", *sys.argv])
            print(f"The testbed needs root. Run:\n\n    {command}\n", file=sys.stderr)
            sys.exit(2)
        try:
            subprocess.run(["bash", CHECKOUT / "scripts" / "provision"], check=True)
        except subprocess.CalledProcessError:
            sys.exit(1)  # The script has said why.
        except KeyboardInterrupt:
            sys.exit(130)
    os.execv(PYTHON, [str(PYTHON), "-P", "-m", "slicebed", *slicebed_arguments(given)])


if __name__ == "__main__":
    main()
