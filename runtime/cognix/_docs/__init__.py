"""The docs index: folders of documentation in, ranked passages out.

`_roots` finds the files, `_text` decodes them and `_pages` cuts them at their headings.
`_terms` turns text into index terms, `_store` keeps them, and `_rank` scores them for a query.
"""

from ._index import DocsIndex, Report
from ._roots import Root

__all__ = ["DocsIndex", "Report", "Root"]
