"""Place network slices with reinforcement learning, and check them on real packets.

`__init__.pyi` lists the public names. Each is imported on first use, so that commands start fast.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
