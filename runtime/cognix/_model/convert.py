"""Records to and from JSON, for what we store and send. `strict` reads what others send."""

from datetime import datetime

from cattrs.gen import make_dict_unstructure_fn, override
from cattrs.preconf.json import make_converter

from .cards import Card

records = make_converter()
records.register_unstructure_hook(datetime, lambda at: at.isoformat(timespec="milliseconds"))
records.register_unstructure_hook(
    Card, make_dict_unstructure_fn(Card, records, risk=override(rename="class"))
)
