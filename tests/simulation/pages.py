"""One reply of the source before it is written out, and how it is written as JSON or HTML."""

from dataclasses import dataclass

from support import reply

from .specs import Names, Shape


@dataclass(frozen=True)
class ListPage:
    shape: Shape
    names: Names
    rows: list
    start: int  # This many rows come before it.
    total: int
    link: str | None  # The next page has this URL or cursor.
    first: "ListPage | None" = None

    @property
    def media(self):
        return self.shape.media

    def written(self):
        headers = {}
        if self.shape.total == "header":
            headers["X_Total_Count"] = self.total
        if self.shape.paging == "link-header" and self.link:
            headers["Link"] = f'<{self.link}>; rel="next"'
        return reply(self._json() if self.media == "json" else self._html(), **headers)

    def _json(self):
        rows = [{"id": row["id"], "name": row["name"], self.names.field: row["price"]} for row in self.rows]
        body = {self.names.rows: rows}
        if self.shape.total == "body":
            body["total"] = self.total
        if self.shape.has_link_in_body:
            body[self.names.link] = self.link
        return body

    def _html(self):
        rows = "".join(
            f'<li class="{self.names.rows}"><span class="id">{row["id"]}</span> <h2>{row["name"]}</h2>'
            f' <b class="{self.names.field}">{row["price"]}</b></li>'
            for row in self.rows
        )
        link = ""
        if self.link and self.shape.has_link_in_body:
            attribute = "href" if self.shape.paging == "next" else "data-after"
            link = f'<a class="{self.names.link}" {attribute}="{self.link}">Next</a>'
        return f"<html><body><h1>Shop</h1><ul>{rows}</ul>{link}</body></html>"


@dataclass(frozen=True)
class DetailPage:
    """It has one row, unless it answers a batch."""

    media: str
    rows: list
    is_batch: bool
    names: Names = Names(rows="detail", field="stock")  # noqa: RUF009

    def written(self):
        if self.media == "html":
            rows = "".join(
                f'<li class="{self.names.rows}"><span class="id">{row["id"]}</span>'
                f' <b class="{self.names.field}">{row["stock"]}</b></li>'
                for row in self.rows
            )
            return reply(f"<html><body><h1>Details</h1><ul>{rows}</ul></body></html>")
        records = [{"id": row["id"], self.names.field: row["stock"]} for row in self.rows]
        if not self.is_batch:
            return reply({self.names.rows: records[0] if records else []})
        key = "results" if self.names.rows == "detail" else self.names.rows
        return reply({key: [{"detail": record} for record in records]})
