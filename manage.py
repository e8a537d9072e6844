#!/usr/bin/env python
"""Django's management commands. Run it with the Python in which Scalewright is installed."""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scalewright_site.settings")
    execute_from_command_line(sys.argv)
