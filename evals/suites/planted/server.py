"""A server on version 1 or 2 of the Python SDK. A tool whose description starts with "Bug" has one."""

import datetime
import math
import os
import statistics
import time
import uuid
from typing import Annotated, Literal

from pydantic import BaseModel, Field

try:
    from mcp.server.mcpserver import MCPServer as Server
    from mcp.server.mcpserver.exceptions import ToolError
except ImportError:
    from mcp.server.fastmcp import FastMCP as Server
    from mcp.server.fastmcp.exceptions import ToolError

server = Server("planted")
tool = server.tool(annotations={"readOnlyHint": True})
NAMES = {1: "Ada", 2: "Grace", 3: "Edsger"}


class Address(BaseModel):
    city: str
    zip: str | None = None


class Person(BaseModel):
    name: str
    address: Address | None = None


class Total(BaseModel):
    cents: int


@tool
def export(name: str) -> str:
    """Bug: it always throws."""
    raise Exception("the exporter is not set up")


@tool
def to_celsius(degrees: float, unit: Literal["C", "F", "K"]) -> float:
    """Bug: one choice is not in the table."""
    return {"C": degrees, "F": (degrees - 32) / 1.8}[unit]


@tool
def render(text: str, style: Literal["plain", "bold", "italic"]) -> str:
    """Bug: one choice throws."""
    if style == "italic":
        raise ValueError(f"Unknown style: {style}")
    return text if style == "plain" else f"**{text}**"


@tool
def greet(name: str, title: str | None = None) -> str:
    """Bug: the optional argument is needed."""
    return f"{title.title()} {name}"


@tool
def mean(values: list[float]) -> float:
    """Bug: an empty list."""
    return sum(values) / len(values)


@tool
def median(values: list[float]) -> float:
    """Bug: an empty list, inside a library."""
    return statistics.median(values)


@tool
def initial(name: str) -> str:
    """Bug: an empty text."""
    return name[0]


@tool
def city_of(person: Person) -> str:
    """Bug: a nested optional object."""
    return person.address.city


@tool
def total(cents: int) -> Total:
    """Bug: its result breaks its outputSchema."""
    return {"cents": cents} if cents >= 0 else {"error": "negative"}


@tool
def pages(items: Annotated[int, Field(ge=0)], size: Annotated[int, Field(ge=0, le=100)]) -> int:
    """Bug: the least size divides by zero."""
    return items // size


@tool
def root(x: float) -> float:
    """Bug: a negative number."""
    return math.sqrt(x)


@tool
def countdown(start: Annotated[int, Field(ge=-5, le=5)]) -> str:
    """Bug: a negative start never ends."""
    while start != 0:
        start -= 1
        time.sleep(0.01)
    return "done"


@tool
def purge(is_forced: bool = False) -> str:
    """Bug: the process ends."""
    return os._exit(1) if is_forced else "nothing to purge"


@tool
def wrap(text: str, mark: str | None = None) -> str:
    """Bug: it throws without its optional argument, and does not say why."""
    if mark is None:
        raise Exception("oops")
    return mark + text + mark


@tool
def next_month(day: datetime.date) -> str:
    """Bug: the end of a month or year."""
    return str(day.replace(month=day.month + 1))


@tool
def resume(job: int) -> str:
    """Raises a RuntimeError on purpose."""
    if job not in NAMES:
        raise (RuntimeError if Server.__name__ == "FastMCP" else ToolError)("That job is not running")
    return "resumed"


@tool
def add(a: int, b: int) -> int:
    """Adds."""
    return a + b


@tool
def divide(a: float, b: float) -> float:
    """Refuses a zero."""
    if b == 0:
        raise ToolError("division by zero")
    return a / b


@tool
def name_of(id: int) -> str:
    """Refuses an id that it does not know."""
    if id not in NAMES:
        raise ToolError(f"There is no person {id}")
    return NAMES[id]


@tool
def shout(text: str, suffix: str | None = None) -> str:
    """Takes an optional argument."""
    return text.upper() + (suffix or "")


@tool
def label(person: Person) -> Person:
    """Takes and gives nested models."""
    return person


@tool
def order_number(code: Annotated[str, Field(pattern=r"^[A-Z]{3}-\d{4}$")]) -> int:
    """Needs a pattern."""
    return int(code[4:])


@tool
def weekday(day: datetime.date, request: uuid.UUID) -> str:
    """Needs formats."""
    return f"{request}: {day:%A}"


@tool
def largest(values: Annotated[list[int], Field(min_length=1)]) -> int:
    """Its schema forbids an empty list."""
    return max(values)


@tool
def convert(amount: float, source: Literal["m", "km", "kg"], target: Literal["m", "km", "kg"]) -> float:
    """Refuses some pairs of choices."""
    if (source == "kg") != (target == "kg"):
        raise ToolError(f"Cannot convert {source} to {target}")
    return amount * (1000 if source == "km" else 1) / (1000 if target == "km" else 1)


@tool
def tally(counts: dict[str, int], tags: set[str] = set()) -> int:
    """Takes a map and a set."""
    return sum(counts.values()) + len(tags)


@tool
async def percent(share: Annotated[float, Field(gt=0, lt=1)]) -> str:
    """Takes only fractions."""
    return f"{share:.0%}"


server.run()
