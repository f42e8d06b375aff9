"""Put in what a page includes, as its generator would, from within the docs' folders.

`syntax` finds each generator's directives, `parts` cuts out what one asks for, and `expansion`
finds the files and holds the limits. `needs` tells a scan which files a page depends on.
"""

from .expansion import expand
from .needs import Needs, NeedsCache

__all__ = ["Needs", "NeedsCache", "expand"]
