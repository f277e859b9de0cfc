"""The kinds of source, and the spec that a user would write for each."""

import io
from dataclasses import dataclass

from ruamel.yaml import YAML

PAGINGS = ("none", "page", "offset", "cursor", "next", "link-header")
SECRET = "IFISH_SECRET_SHOP"


@dataclass(frozen=True)
class Shape:
    """What stays the same about a source through a history."""

    media: str = "json"
    paging: str = "none"
    rows: int = 10  # It starts with this many.
    page_size: int = 3
    total: str | None = None  # It gives one in the "body" or in a "header".
    past_the_end: str = "empty"  # A counted page beyond the last is "empty" or a "404".
    login: bool = False
    child: str | None = None  # Details come for each "id", for each "row", or in a "batch".
    every: bool = False  # The services are due in each run, and no run says `refresh`.

    @property
    def is_counted(self):
        return self.paging in ("page", "offset")

    @property
    def has_link_in_body(self):
        return self.paging in ("cursor", "next")

    @property
    def detail_media(self):
        return "json" if self.child == "batch" else self.media

    @property
    def types(self):
        return ("item", "detail") if self.child else ("item",)


@dataclass(frozen=True)
class Names:
    """The keys or classes that a redesign can change."""

    rows: str = "rows"
    field: str = "price"
    link: str = "next"


def spec_text(shape, url, names, selectors, request):
    """`selectors` and `request` count the edits of each. No edit changes what the spec means."""
    services = {"list": _list_service(shape, url, names, selectors, request)}
    if shape.child:
        services["details"] = _detail_service(shape, url)
    for service in services.values():
        service |= _shared_keys(shape, url)
    notify = {
        kind: {"input": kind, "to": "{{ secrets.nobody }}", "text": "{{ change }} {{ input | tojson }}"}
        for kind in shape.types
    }
    types = {kind: {"key": "id"} for kind in shape.types}
    stream = io.StringIO()
    writer = YAML(typ="safe")
    writer.default_flow_style = False
    writer.dump({"types": types, "services": services, "notify": notify}, stream)
    return stream.getvalue()


def _shared_keys(shape, url):
    keys = {"every": "1ms"} if shape.every else {}
    if shape.login:
        form = {"user": "ann", "password": "{{ secrets.shop }}"}
        keys["auth"] = {"login": {"url": f"{url}/login", "form": form}}
    return keys


def _list_service(shape, url, names, selectors, request):
    if shape.media == "json":
        output = {"json": names.rows + "[]" * (selectors % 2)}
        fields = {"id": {"json": "id"}, "name": "name", "price": names.field}
    else:
        output = {"css": "li" * (selectors % 2) + f".{names.rows}"}
        fields = {"id": {"css": ".id"}, "name": "h2", "price": f".{names.field}"}
    if shape.child in ("id", "batch"):
        fields["id"]["type"] = "sku"
    service = {"request": f"{url}/list?v={request}", "output": output | {"type": "item", "fields": fields}}
    if shape.paging != "none":
        service["paginate"] = _paginate(shape, names)
    return service


def _paginate(shape, names):
    paginate = {"by": shape.paging}
    if shape.paging == "cursor":
        paginate["param"] = "after"
    if shape.has_link_in_body and shape.media == "json":
        paginate["json"] = names.link
    elif shape.has_link_in_body:
        attribute = "href" if shape.paging == "next" else "data-after"
        paginate["css"] = f"a.{names.link}::attr({attribute})"
    return paginate


def _detail_service(shape, url):
    if shape.detail_media == "json":
        output = {"json": "detail", "fields": {"id": "id", "stock": "stock"}}
    else:
        output = {"css": ".detail", "fields": {"id": ".id", "stock": ".stock"}}
    kind, key = ("item", "{{ input.id }}") if shape.child == "row" else ("sku", "{{ input }}")
    service = {"input": kind, "request": f"{url}/detail/{key}", "output": output | {"type": "detail"}}
    if shape.child == "batch":
        request = {"url": f"{url}/batch", "query": {"ids": "{{ inputs | join(',') }}"}}
        service["batch"] = {"size": 4, "request": request, "json": "results", "match": "detail.id"}
    return service
