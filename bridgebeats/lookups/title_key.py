from typing import Any

from django.db import models


class TitleKey(models.Func):
    """The title's part of a name key, which reads `track|artist|title|version` or `album|...`."""

    template = "split_part(%(expressions)s, '|', 3)"
    output_field: Any = models.TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        rest = "substr(%(expressions)s, 7 + instr(substr(%(expressions)s, 7), '|'))"
        return self.as_sql(compiler, connection, template=f"substr({rest}, 1, instr({rest}, '|') - 1)")
