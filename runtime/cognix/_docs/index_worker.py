"""A process that brings the index up to date and exits, so that the service stays small.

The `DocsIndex` comes pickled on standard input, from the service that started it.
"""

import pickle
import sys

if __name__ == "__main__":
    pickle.load(sys.stdin.buffer).refresh()
