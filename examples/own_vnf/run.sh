#!/bin/sh
# Measure a chain of two own VNFs, then send ordinary traffic through it. Needs root.
# Further options, such as --out DIR, go to `slicebed emulate`.
here=$(cd "$(dirname "$0")" && pwd)
"${SLICEBED:-$here/../../.venv/bin/slicebed}" emulate "$here/chain.yaml" --seconds 1 --cli \
    --vnf "firewall=$here/firewall.py:firewall" \
    --vnf "monitor=$here/monitor.py:monitor" "$@" <<END
traffic off
slices
gw python3 "$here/echo.py" 10.128.0.1
END
