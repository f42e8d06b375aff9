"""Records to and from JSON, for what we store and send. `strict` reads what others send."""

from datetime import datetime

from cattrs.preconf.json import make_converter

records = make_converter()
records.register_unstructure_hook(datetime, lambda at: at.isoformat(timespec="milliseconds"))
