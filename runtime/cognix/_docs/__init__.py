"""The docs index: folders of documentation in, ranked passages out.

`roots` finds the files, `text` decodes them and `pages` cuts them at their headings.
`terms` turns text into index terms, `index_file` keeps them, and `rank` scores them for a query.
"""
