"""Names for JSON values, which cross every edge of the plugin API."""

from typing import Any, TypeAlias

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
