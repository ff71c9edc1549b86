"""What is bundled."""

from itertools import groupby

from costmodel._views.document import Block, Column, Row, Table


def listing_document(data: Row) -> list[Block]:
    return [
        Table([Column(kind.capitalize(), "name"), Column("", "about")], list(items))
        for kind, items in groupby(data["items"], lambda item: item["kind"])
    ]
