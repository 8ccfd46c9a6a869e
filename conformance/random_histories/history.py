"""What the random histories of all engines share."""

from collections.abc import Callable
from random import Random
from typing import Any, ClassVar, Generic, TypeVar

import pyarrow as pa

from harness.readers.base import Reader
from harness.writers.base import Writer
from random_histories import values

T = TypeVar("T")
W = TypeVar("W", bound=Writer)

Step = Callable[[], bool | None]
"""Changes the table, or returns False if it does not apply."""

# Few names, so that one column often takes a name that another gave up.
NAMES = ("a", "b", "c", "d", "e", "f")


class History(Generic[W]):
    """Has an engine make random changes to a table. The column id numbers the rows, and never changes."""

    writer: ClassVar[type[Writer]]
    to: ClassVar[str]
    target_reader: ClassVar[type[Reader]]
    target_in_source: ClassVar[bool] = False
    """Whether the target that follows each step lies in the source's folder, where the writer may trip over it."""
    round_trip_reader: ClassVar[type[Reader] | None] = None
    most_steps = 10

    def __init__(self, t: W, random: Random) -> None:
        self.t, self.random = t, random
        self.last_id = 0
        self.types = [*values.PRIMITIVES, values.STRUCT, values.LIST, values.MAP]
        self.flags: list[str] = []
        self.view = "snapshot"
        """Which of the engine's readings the targets must equal."""

    def create(self) -> None:
        raise NotImplementedError

    def steps(self) -> list[Step]:
        """Lists what can happen next. A step that is listed twice is twice as likely."""
        raise NotImplementedError

    def schema(self) -> pa.Schema:
        raise NotImplementedError

    def can_return(self) -> bool:
        """Whether every version must survive the way back to the table's own format."""
        return True

    def step(self) -> str:
        steps = self.steps()
        return next(step.__name__ for step in self.random.sample(steps, len(steps)) if step() is not False)

    def coin(self) -> bool:
        return self.random.random() < 0.5

    def new_schema(self) -> pa.Schema:
        names = self.random.sample(NAMES, self.random.randint(2, 4))
        return pa.schema([("id", pa.int64()), *[(name, self.random.choice(self.types)) for name in names]])

    def new_rows(self, schema: pa.Schema) -> list[dict[str, Any]]:
        first = self.last_id + 1
        self.last_id += self.random.randint(2, 6)
        return [self.row(schema, number) for number in range(first, self.last_id + 1)]

    def row(self, schema: pa.Schema, number: int) -> dict[str, Any]:
        return {field.name: values.draw(self.random, field.type) for field in schema} | {"id": number}

    def new_batch(self, schema: pa.Schema) -> pa.Table:
        return pa.Table.from_pylist(self.new_rows(schema), schema)

    def some_ids(self) -> list[int]:
        return self.random.sample(range(1, self.last_id + 1), max(2, self.last_id // 3))

    def some_rows(self) -> str:
        return f"id IN ({', '.join(map(str, self.some_ids()))})"

    def free_name(self) -> str | None:
        taken = self.schema().names
        return self.pick([name for name in NAMES if name not in taken])

    def column(self, suits: Callable[[pa.Field], bool] = lambda _: True) -> pa.Field | None:
        return self.pick([field for field in self.schema() if field.name != "id" and suits(field)])

    def partition_columns(self, schema: pa.Schema) -> list[str]:
        names = [field.name for field in schema if field.name != "id" and field.type in values.PARTITION_TYPES]
        return self.random.sample(names, min(len(names), self.random.randint(0, 2)))

    def pick(self, choices: list[T]) -> T | None:
        return self.random.choice(choices) if choices else None
