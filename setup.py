"""Install the top-level folders as subpackages of `slicebed`, where they clash with nothing."""

from setuptools import find_packages, setup

PARTS = ["model", "agent", "controller", "traffic", "emulation", "study"]

setup(
    packages=[
        "slicebed",
        "slicebed.api",
        "slicebed.cli",
        *(f"slicebed.{part}" for part in PARTS),
        *(f"slicebed.{part}.{inner}" for part in PARTS for inner in find_packages(part)),
    ],
    package_dir={"slicebed": "slicebed"} | {f"slicebed.{part}": part for part in PARTS},
    package_data={
        "": [
            "py.typed",
            "shipped/*.safetensors",
            "templates/*",
            "*.j2",
            "*.css",
            "*.json",
            "*.yaml",
        ]
    },
    include_package_data=False,
)
