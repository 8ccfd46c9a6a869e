"""The rows of a table's kept versions, to hold it to after a command."""

from dataclasses import dataclass
from enum import Enum

from harness import rows, spark
from harness.readers.base import Failure, Query
from harness.rows import Content
from maintenance.tables import Table


class Loss(Enum):
    NOTHING = "nothing"
    HISTORY = "past versions"
    HEAD = "its current rows"


@dataclass(frozen=True)
class Damage:
    loss: Loss
    detail: str = ""


@dataclass(frozen=True)
class Record:
    contents: dict[Query, Content]

    @classmethod
    def of(cls, table: Table) -> "Record":
        past = [Query(commit.id) for commit in table.kept()]
        assert past, f"{table.reference} keeps no version"
        queries = [Query(), *past]
        contents = {}
        for query, read in zip(queries, table.reader().read_all(queries), strict=True):
            assert isinstance(read, Content), f"{table.reference} is unreadable at {query.version}: {read}"
            contents[query] = read
        assert contents[Query()].rows, f"{table.reference} is empty"
        return cls(contents)

    def damage(self, table: Table) -> Damage:
        spark.forget_tables()
        try:
            reader = table.reader()
        except Exception as error:
            return Damage(Loss.HEAD, Failure.of(error).message)
        if found := self._difference(Query(), reader.attempt(Query())):
            return Damage(Loss.HEAD, found)
        past = [query for query in self.contents if query.version]
        for query, read in zip(past, reader.read_all(past), strict=True):
            if found := self._difference(query, read):
                return Damage(Loss.HISTORY, f"version {query.version}: {found}")
        return Damage(Loss.NOTHING)

    def _difference(self, query: Query, read: Content | Failure) -> str | None:
        return read.message if isinstance(read, Failure) else rows.difference(self.contents[query], read)
