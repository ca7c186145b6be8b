#!/usr/bin/env python
from voc_site.cli import main

if __name__ == "__main__":
    main()
