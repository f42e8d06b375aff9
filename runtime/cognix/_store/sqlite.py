"""sqlite-utils, without numpy and pandas.

It imports both wherever they are installed, as the voice extra's numpy is. That is 12 MB and a
fifth of the start-up, for column types that we never use.
"""

import sys

_UNWANTED = [name for name in ("numpy", "pandas") if name not in sys.modules]

sys.modules.update(dict.fromkeys(_UNWANTED))  # type: ignore[arg-type]
try:
    from sqlite_utils import Database, Migrations
finally:
    for name in _UNWANTED:
        del sys.modules[name]

__all__ = ["Database", "Migrations"]
