"""The docs index: folders of documentation in, ranked passages out.

`roots` finds the files, `text` decodes them and `pages` cuts them at their headings.
`postings` counts their terms, `index_file` keeps them, and `rank` scores them for a query.
`answers` adds what `meaning` finds, and chooses. `threaded` is the service's way in.
"""
