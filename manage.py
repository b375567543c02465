#!/usr/bin/env python
"""The platform's commands. The wheel installs the same as `tassa-platform`."""

from tassa_platform.manage import main

if __name__ == "__main__":
    main()
