"""Copy a docs site into the home. It runs in a worker process or a command, never in the service.

`scope` says which addresses belong to the docs, `site` asks for them politely, `reading` makes a
page or a list of links of a reply, and `crawl` keeps the copy.
"""
