"""The tools on offer. One that does not declare its risk in full never gets in."""

import inspect
import json
import re
from collections.abc import Iterable
from functools import cached_property

from attrs import frozen

from cognix._model.json_values import MAX_DEPTH, dumps, too_deep
from cognix._model.strict import did_you_mean, schema_problem
from cognix._serving.mcp import listed
from cognix.plugin import JsonObject, Refused, Risk, Tool, ToolError, ToolFamily

_NAME = re.compile(r"[a-z][a-z0-9_]{0,47}")


@frozen
class Offered:
    family: str
    tool: Tool

    async def classify(self, arguments: JsonObject) -> Risk:
        """The class of this very call. Raises `ToolError` if the arguments do not fit."""
        self._validate(arguments)
        risk = self.tool.risk
        answer = risk(arguments) if callable(risk) else risk
        found: object = await answer if inspect.isawaitable(answer) else answer
        if not _is_class(found):
            raise Refused("This call has no risk class.")
        return Risk(found)  # type: ignore[arg-type]

    def _validate(self, arguments: JsonObject) -> None:
        if too_deep(arguments):
            raise ToolError(f"The arguments are nested deeper than the limit of {MAX_DEPTH}.")
        if not _survives_storage(arguments):
            raise ToolError("The arguments hold a broken character, NaN or Infinity.")
        if problem := schema_problem(arguments, self.tool.parameters):
            raise ToolError(f"Wrong arguments {problem}")


class Toolbox:
    def __init__(self) -> None:
        self.tools: dict[str, Offered] = {}
        self.problems: list[str] = []

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys(offered.family for offered in self.tools.values()))

    @property
    def listing(self) -> list[JsonObject]:
        """The tools as MCP lists them."""
        tools = (offered.tool for offered in self.tools.values())
        return [listed(tool.name, tool.description, tool.parameters) for tool in tools]

    @cached_property
    def characters(self) -> int:
        """How much of a request to the model they take. No tool is added after start-up."""
        return len(dumps(self.listing))

    def add(self, families: Iterable[ToolFamily], plugin: str, *, shipped: bool = False) -> None:
        """A test checks the shipped schemas, which spares an idle service the validator."""
        for family in families:
            for tool in family.tools:
                if flaw := self._flaw(tool) or (None if shipped else _schema_flaw(tool.parameters)):
                    self.problems.append(
                        f"The tool `{tool.name}` of the plugin `{plugin}` was refused: {flaw}."
                    )
                else:
                    self.tools[tool.name] = Offered(family.name, tool)

    def find(self, name: str) -> Offered:
        if name not in self.tools:
            raise ToolError(f"There is no such tool. {did_you_mean(name[:64], list(self.tools))}")
        return self.tools[name]

    def _flaw(self, tool: Tool) -> str | None:
        varies = callable(tool.risk)
        if not (isinstance(tool.name, str) and _NAME.fullmatch(tool.name)):
            return "a name has lower-case letters, digits and underscores"
        if tool.name in self.tools:
            return "that name is taken"
        if not varies and not _is_class(tool.risk):
            return "it declares no risk class"
        if not callable(tool.undo) and (varies or tool.risk == Risk.REVERSIBLE):
            return "it can be class 1 and has no `undo`"
        if not callable(tool.preview) and tool.risk not in (Risk.READ, Risk.NEVER):
            return "it can change things and has no `preview`"
        if not callable(tool.run):
            return "it has no `run`"
        if not isinstance(tool.description, str):
            return "it has no `description`"
        return None


def _schema_flaw(schema: object) -> str | None:
    """A provider that meets one bad schema refuses the whole request, with every other tool."""
    import jsonschema

    if not (isinstance(schema, dict) and schema.get("type") == "object"):
        return 'its `parameters` are not a JSON Schema with "type": "object"'
    try:
        json.dumps(schema, allow_nan=False)
        jsonschema.Draft202012Validator.check_schema(schema)
    except (TypeError, ValueError, RecursionError) as error:
        return f"its `parameters` are not JSON: {error}"
    except jsonschema.SchemaError as error:
        return f"its `parameters` are wrong at {error.json_path}: {error.message}"
    return None


def _is_class(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value in tuple(Risk)


def _survives_storage(arguments: JsonObject) -> bool:
    """The call that is classified must be the very call that is stored and later run."""
    try:
        return bool(json.loads(dumps(arguments), parse_constant=lambda _: None) == arguments)
    except ValueError:
        return False
