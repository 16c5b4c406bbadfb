"""Run the app under os-ken, which has no manager script. It takes `ryu-manager`'s options."""

import logging
import sys

from os_ken import cfg
from os_ken.base.app_manager import AppManager

if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    *options, app = sys.argv[1:]
    cfg.CONF(args=options, default_config_files=[], default_config_dirs=[])
    AppManager.run_apps([app])
