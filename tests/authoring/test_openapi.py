"""Each imported spec is checked, and run against a real server."""

import base64
import copy
import io
import json
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support import data, ifish, redirect, reply, write

from ifish_lang.authoring.sources.openapi.convert import convert
from ifish_lang.authoring.sources.openapi.document import Document
from ifish_lang.core.errors import UsageError

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
PETS = [{"id": n, "name": f"pet {n}"} for n in range(1, 6)]


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def record(**properties):
    return {"type": "object", "properties": properties}


def array(items):
    return {"type": "array", "items": items}


def parameter(name, place="query", schema=TEXT, required=True):
    return {"name": name, "in": place, "schema": schema, "required": required}


def operation(schema, *parameters, headers=None, **more):
    response = {"content": {"application/json": {"schema": schema}}, "headers": headers or {}}
    return {"parameters": list(parameters), "responses": {"200": response}, **more}


def get(*arguments, **more):
    return {"get": operation(*arguments, **more)}


def document(paths, schemes=None, **more):
    schemas = {
        "Base": record(id=WHOLE),
        "Pet": {"allOf": [ref("Base"), ref("Pet"), record(name=TEXT, ownerId=TEXT, young=array(ref("Pet")))]},
    }
    components = {"schemas": schemas, "securitySchemes": schemes or {}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Zoo API"},
        "paths": paths,
        "components": components,
        **more,
    }


def saved(content):
    Path("api.json").write_text(json.dumps(content))
    return "api.json"


def imported(server, content, *words):
    """Leaves the spec in zoo.yaml, and gives its data."""
    ifish("import-openapi", saved(content), *words, "--base", server.url, "-o", "zoo.yaml")
    assert "the var" not in ifish("check", "zoo.yaml").err
    return YAML(typ="safe").load(Path("zoo.yaml"))


ZOO = document(
    {
        "/pets": get(record(data=array(ref("Pet")), total=WHOLE), operationId="listPets", summary="All pets"),
        "/pets/{id}": {
            "parameters": [parameter("id", "path", WHOLE)],
            "get": operation(ref("Pet"), operationId="showPet"),
            "delete": operation({}, operationId="deletePet"),
        },
        "/owners/{ownerId}": get(record(data=record(id=TEXT, tags=array(TEXT)))),
    },
    servers=[{"url": "v1/"}],
)


def test_operations_chain_from_a_published_document(server):
    server["/doc"] = redirect("/api/openapi.json?key=hush")
    server["/api/openapi.json"] = ZOO
    server["/api/v1/pets"] = {"data": PETS[:2], "total": 2}
    server["/api/v1/pets/*"] = lambda seen: {"id": int(seen.last), "ownerId": "a/b"}
    server["/api/v1/owners/a%2Fb"] = {"data": {"id": "a/b", "tags": ["kind"]}}
    text = ifish("import-openapi", f"{server.url}/doc").out
    assert f'zoo: "{server.url}/api/v1"' in text and len(text.splitlines()) < 30
    assert "warning" not in ifish("check", write("zoo.yaml", text)).err
    ifish("run", "zoo.yaml", "--seed", "pet-id=1")
    assert data("pet") == [pet | {"ownerId": "a/b"} for pet in PETS[:2]]
    assert data("pet-id") == [1, 2]
    assert data("owner") == [{"id": "a/b", "tags": ["kind"]}]


@pytest.mark.parametrize("name", ["showPet", "/pets/{id}", "GET /pets/{id}", "get /pets/{id}"])
def test_an_operation_has_several_names(server, name):
    assert list(imported(server, ZOO, name)["services"]) == ["zoo/show-pet"]


def test_the_list_has_every_operation_and_a_typo_gets_a_hint():
    assert "DELETE /pets/{id}" in ifish("import-openapi", saved(ZOO), "--list").out
    assert "did you mean 'showPet'" in ifish("import-openapi", "api.json", "showPets", status=2).err
    assert "--base" in ifish("import-openapi", "api.json", status=2).err
    assert "not an http" in ifish("import-openapi", "api.json", "--base", "zoo", status=2).err


def test_a_list_never_feeds_an_operation_that_changes_things(server):
    server["/pets"] = {"data": PETS}
    spec = imported(server, ZOO, "listPets", "showPet", "deletePet")
    assert spec["services"]["zoo/delete-pet"]["request"]["method"] == "DELETE"
    ifish("run", "zoo.yaml")
    assert (len(data("pet-id")), data("delete-pet-input"), ifish("failures", "--format", "jsonl").rows) == (
        5,
        [],
        [],
    )


def test_several_parameters_make_a_record_that_its_collection_gives(server):
    paths = {
        "/users/{name}/posts": get(array(record(id=WHOLE))),
        "/users/{user}/posts/{post-id}": get(
            record(id=WHOLE, title=TEXT), parameter("v", schema={"enum": ["1.10"]})
        ),
    }
    server["/users/ann/posts"] = [{"id": 7}]
    server["/users/ann/posts/7"] = {"id": 7, "title": "Hello"}
    imported(server, document(paths))
    ifish("run", "zoo.yaml", "--seed", "user-name=ann")
    assert data("post") == [{"id": 7, "title": "Hello"}]
    assert server.targets[-1] == "/users/ann/posts/7?v=1.10"


def test_a_look_up_by_a_field_takes_that_field(server):
    paths = {"/pets": get(array(ref("Pet"))), "/pets/name/{name}": get(ref("PetResponse"))}
    content = document(paths)
    content["components"]["schemas"]["PetResponse"] = record(id=WHOLE, age=WHOLE)
    server["/pets"], server["/pets/name/pet%201"] = PETS[:1], {"id": 1, "age": 3}
    imported(server, content)
    ifish("run", "zoo.yaml")
    assert (data("pet-name"), data("pet")) == (["pet 1"], [PETS[0] | {"age": 3}])


def test_a_named_post_sends_its_required_fields_and_pages_in_its_body(server):
    schema = record(term=TEXT, colour=TEXT, offset=WHOLE, limit=WHOLE | {"maximum": 2}) | {
        "required": ["term", "limit"]
    }
    body = {"content": {"application/json": {"schema": schema}}}
    server["/find"] = lambda seen: PETS[seen.json()["offset"] :][:2]
    content = document(
        {"/find": {"post": operation(array(ref("Pet")), operationId="find", requestBody=body)}}
    )
    assert "no GET" in ifish("import-openapi", saved(content), "/find", status=2).err
    imported(server, content, "find")
    ifish("run", "zoo.yaml", "--seed", "find-input=cat")
    assert data("pet") == PETS
    assert server.log[-1].json() == {"term": "cat", "limit": 2, "offset": 5}


@pytest.mark.parametrize(
    ("name", "schema", "envelope", "by"),
    [
        ("page", WHOLE | {"default": 0}, {}, "page"),
        ("skip", WHOLE, {}, "offset"),
        ("pageToken", TEXT, {"meta": record(nextPageToken={"anyOf": [TEXT, {"type": "null"}]})}, "cursor"),
        ("cursor", TEXT, {"next": {"type": ["string", "null"], "format": "uri"}}, "next"),
        ("from", TEXT, {}, "link-header"),
    ],
)
def test_paging_is_recognised(server, name, schema, envelope, by):
    def page(seen):
        at = int(seen.query.get(name, 0))
        after = at + 1 if at < 4 else None
        url = after and f"{server.url}/pets?{name}={after}"
        body = {"results": PETS[at : at + 1], "meta": {"nextPageToken": after}, "next": url}
        return reply(body, Link=f'<{url}>; rel="next"' if url else "")

    server["/pets"] = page
    headers = {"Link": {}} if by == "link-header" else {}
    pets = get(
        record(results=array(ref("Pet")), **envelope),
        parameter(name, schema=schema, required=False),
        headers=headers,
    )
    assert imported(server, document({"/pets": pets}))["services"]["zoo/get-pets"]["paginate"]["by"] == by
    ifish("run", "zoo.yaml")
    assert data("pet") == PETS


@pytest.mark.parametrize(
    ("schema", "body", "found"),
    [
        (record(status=TEXT, message=record(items=array(ref("Pet")))), {"message": {"items": PETS}}, PETS),
        (record(_embedded=record(pets=array(ref("Pet")))), {"_embedded": {"pets": PETS}}, PETS),
        (
            record(name=TEXT, toys=array(TEXT)),
            {"name": "Rex", "toys": ["a"]},
            [{"name": "Rex", "toys": ["a"]}],
        ),
        ({}, PETS, PETS),
    ],
)
def test_records_are_found_in_their_envelope(server, schema, body, found):
    server["/pets"] = body
    imported(server, document({"/pets": get(schema)}))
    ifish("run", "zoo.yaml")
    assert data("pet") == found


OAUTH = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}}


@pytest.mark.parametrize(
    ("scheme", "where", "sent"),
    [
        ({"type": "http", "scheme": "Bearer"}, "authorization", "Bearer hush-hush"),
        (
            {"type": "http", "scheme": "basic"},
            "authorization",
            "Basic " + base64.b64encode(b"hush-hush:hush-hush").decode(),
        ),
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, "x-key", "hush-hush"),
        ({"type": "apiKey", "in": "query", "name": "key"}, "key", "hush-hush"),
        ({"type": "apiKey", "in": "cookie", "name": "sid"}, "cookie", "sid=hush-hush"),
        (OAUTH, "authorization", "Bearer issued-token"),
    ],
)
def test_security_schemes_read_secrets(server, monkeypatch, scheme, where, sent):
    for part in ("", "_USER", "_PASSWORD", "_ID", "_SECRET"):
        monkeypatch.setenv(f"IFISH_SECRET_ZOO_MAIN{part}", "hush-hush")
    server["/token"] = lambda seen: (
        {"access_token": "issued-token"} if b"client_secret=hush-hush" in seen.body else reply(status=401)
    )
    server["/pets"] = PETS
    schemes = {"main": scheme, "tls": {"type": "mutualTLS"}}
    paths = {"/pets": get(array(ref("Pet"))), "/open": get({}, security=[])}
    imported(server, document(paths, schemes, security=[{"tls": []}, {"main": []}]))
    ifish("run", "zoo.yaml")
    given = {seen.path: (seen.headers | seen.query).get(where) for seen in server.log}
    assert (given["/pets"], given["/open"]) == (sent, None)


@pytest.mark.parametrize(
    "odd", ["{{ secrets.x }}", "{% if x %}", "a: b\n- '\" #\x1b\x85\u2028é", "null", "<<", "1e3"]
)
def test_the_text_of_a_document_stays_text(server, monkeypatch, odd):
    monkeypatch.setenv("IFISH_SECRET_X", "hush-hush")
    pets = get(
        record(**{odd: array(ref("Pet"))}),
        parameter(odd, schema={"default": odd}),
        operationId=odd,
        summary=odd,
    )
    server["/pets"] = {odd: PETS}
    imported(server, document({"/pets": pets, "/{{ secrets.x/ }}": get({})}, info={"title": odd}))
    ifish("run", "zoo.yaml")
    assert data("pet") == PETS
    assert [seen.query for seen in server.log if seen.path == "/pets"] == [{odd: odd}]
    assert "/%7B%7B%20secrets.x/%20%7D%7D" in server.targets


def test_what_cannot_be_imported_is_said_and_remote_refs_are_not_fetched(server):
    paths = {
        "/pets": get(
            {"$ref": f"{server.url}/pet.json"}, parameter("cursor", required=False), security=[{"no": []}]
        ),
        "/photo": {"get": {"responses": {"200": {"content": {"image/png": {}}}}}},
        "@elsewhere.invalid/": get({}),
    }
    result = ifish("import-openapi", saved(document(paths)), "--base", server.url)
    for words in ("pet.json", "/photo is left out", "invalid/ is left out", "add `paginate`", "add `auth`"):
        assert words in result.err
    assert server.log == []


def test_yaml_on_standard_input(server, monkeypatch):
    text = f"""
        openapi: 3.0.3
        servers: [{{url: "http://127.0.0.1:{{port}}", variables: {{port: {{default: {server.server_port}}}}}}}]
        x-plain: &plain {{responses: {{200: {{content: {{text/plain: {{}}}}}}}}}}
        paths: {{/motto: {{get: {{<<: *plain, summary: 2024-01-05}}}}}}
    """
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    server["/motto"] = reply("Be kind", type="text/plain")
    ifish("import-openapi", "-", "-o", "zoo.yaml")
    ifish("run", "zoo.yaml")
    assert data("motto") == ["Be kind"]


def test_a_file_is_not_overwritten(server):
    write("zoo.yaml", "mine")
    assert (
        "exists" in ifish("import-openapi", saved(ZOO), "--base", server.url, "-o", "zoo.yaml", status=2).err
    )
    assert Path("zoo.yaml").read_text() == "mine"


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
BAD = {
    "has no operations": b'{"swagger": "2.0"}',
    "only versions 2 and 3": b"openapi: 4.0.0",
    "no `openapi` key": b"",
    "no operations": b"openapi: 3.0.0\npaths: 7",
    "web page": b"<!doctype html>",
    "not valid JSON": b'{"openapi": ',
    "not valid YAML": b"a: [\nb: }",
    "UTF-8": b"\xff\xfeo\x00\x00\xd8p\x00",
    "nested too deeply": b"[" * 100_000,
    "contains itself": b"a: &a [*a]",
    "aliases": BOMB.encode(),
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_document_is_read_in_the_encoding_that_it_was_saved_in(encoding):
    content = document({"/pets": {"get": {"summary": "Zoë’s pets", "responses": {}}}})
    Path("api").write_bytes(json.dumps(content, ensure_ascii=False).encode(encoding))
    assert "Zoë’s pets" in ifish("import-openapi", "api", "--list").out


@pytest.mark.parametrize("message", BAD)
def test_a_bad_document_is_refused(message):
    Path("api").write_bytes(BAD[message])
    assert message in ifish("import-openapi", "api", status=2).err


def test_a_large_or_missing_document_is_refused(server, servers):
    for size, message in ((5, "convert it to JSON"), (33, "larger than 32 MB")):
        Path("api").write_bytes(b"a" * size * 2**20)
        assert message in ifish("import-openapi", "api", status=2).err
    other = servers()
    server["/large"], server["/moved"] = reply(Path("api").read_bytes()), redirect(other.url)
    for path, message in (("/large", "larger than"), ("/moved", "private address"), ("/none", "404")):
        assert message in ifish("import-openapi", server.url + path, status=2).err
    assert "cannot read" in ifish("import-openapi", "none.json", status=2).err
    assert other.log == []


def test_refs_that_multiply_are_refused(server):
    content = document({"/pets": get(record(data=array({}), meta=ref("Wide")))})
    content["components"]["schemas"]["Wide"] = record(**{f"p{n}": ref("Wide") for n in range(500)})
    assert "$refs expand" in ifish("import-openapi", saved(content), "--base", server.url, status=2).err


@pytest.mark.soak
def test_a_wrong_value_anywhere_gives_a_spec_or_a_usage_error():
    def places(node, path=()):
        for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
            yield (*path, key)
            yield from places(node[key], (*path, key))

    whole = json.loads(json.dumps(ZOO)) | {"security": [{"main": ["read"]}]}
    whole["components"]["securitySchemes"]["main"] = OAUTH
    for *path, last in places(whole):
        for wrong in (None, "\ud800", [[7]], {"$ref": "#/paths"}):
            node = damaged = copy.deepcopy(whole)
            for key in path:
                node = node[key]
            node[last] = wrong
            try:
                text = convert(Document(damaged), [], "https://zoo.example/", None).text
            except UsageError:
                assert (*path, last)[0] in ("paths", "servers")
            else:
                assert b"services:" in text.encode()


FLAG, LINK = {"type": "boolean"}, {"type": "string", "format": "uri"}


def optional(**schemas):
    return [parameter(name, schema=schema, required=False) for name, schema in schemas.items()]


def two_at(start):
    return {"data": PETS[int(start or 0) :][:2]}, int(start or 0) + 2


def by_marker(query):
    page, after = two_at(query.get("marker"))
    return page | ({"next_marker": str(after)} if query.get("usemarker") == "true" and after < 5 else {})


def by_page_cursor(query):
    page, after = two_at(query["page"][1:] if "page" in query else 0)
    return page | {"has_more": after < 5, "next_page": f"p{after}"}


def by_last_id(name):
    def answer(query):
        page, after = two_at(query.get(name))
        return page | {"has_more": after < 5, "last_id": str(after)}

    return answer


def only_with_a_limit(query):
    page, after = two_at(query.get("offset"))
    return page | (
        {"next_page": {"uri": f"/pets?limit=2&offset={after}"}} if "limit" in query and after < 5 else {}
    )


@pytest.mark.parametrize(
    ("parameters", "fields", "answer"),
    [
        (optional(marker=TEXT, usemarker=FLAG, offset=WHOLE), {"next_marker": TEXT}, by_marker),
        (optional(page=TEXT), {"has_more": FLAG, "next_page": TEXT}, by_page_cursor),
        (optional(after=TEXT), {"has_more": FLAG, "last_id": TEXT}, by_last_id("after")),
        (optional(starting_after=TEXT), {"has_more": FLAG}, by_last_id("starting_after")),
        (optional(limit=WHOLE, offset=TEXT), {"next_page": record(offset=TEXT, uri=LINK)}, only_with_a_limit),
    ],
)
def test_paging_as_well_known_apis_have_it(server, parameters, fields, answer):
    server["/pets"] = lambda seen: answer(seen.query)
    imported(server, document({"/pets": get(record(data=array(ref("Pet")), **fields), *parameters)}))
    ifish("run", "zoo.yaml")
    assert data("pet") == PETS and len(server.log) == 3


def test_each_collection_has_its_own_type_of_sid(server):
    paths = {}
    for name in ("Messages", "Calls"):
        account = parameter("AccountSid", "path")
        listed = record(**{name.lower(): array(record(sid=TEXT))}, next_page_uri=TEXT)
        paths[f"/Accounts/{{AccountSid}}/{name}.json"] = get(listed, account)
        paths[f"/Accounts/{{AccountSid}}/{name}/{{Sid}}.json"] = get(
            record(sid=TEXT), account, parameter("Sid", "path")
        )
    server["/Accounts/AC/Messages.json"], server["/Accounts/AC/Calls.json"] = (
        {"messages": [{"sid": "SM"}]},
        {"calls": []},
    )
    imported(server, document(paths))
    ifish("run", "zoo.yaml", "--seed", "account-sid=AC")
    assert [target for target in server.targets if "SM" in target] == ["/Accounts/AC/Messages/SM.json"]


def test_nested_lists_each_have_their_output_and_their_paging(server):
    def page(item):
        return record(items=array(item), next=TEXT, total=WHOLE)

    server["/search"] = {"pets": {"items": PETS[:2], "next": "/more"}, "toys": {"items": [{"id": "ball"}]}}
    server["/more"] = {"pets": {"items": PETS[2:], "next": None}}
    schemas = record(pets=page(ref("Pet")), toys=page(record(id=TEXT)))
    imported(server, document({"/search": get(schemas, *optional(offset=WHOLE))}))
    ifish("run", "zoo.yaml")
    assert data("pet") == PETS and data("toy") == [{"id": "ball"}] and len(server.log) == 2


def test_swagger_2(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_ZOO_KEY", "sesame")
    pet = {"$ref": "#/definitions/Pet"}
    body = {"in": "body", "name": "b", "required": True, "schema": record(name=TEXT) | {"required": ["name"]}}
    swagger = {
        "swagger": "2.0",
        "info": {"title": "Zoo"},
        "host": server.place,
        "basePath": "/v2",
        "schemes": ["http"],
        "securityDefinitions": {"key": {"type": "apiKey", "in": "header", "name": "x-key"}},
        "security": [{"key": []}],
        "definitions": {"Pet": record(id=WHOLE, name=TEXT)},
        "parameters": {"id": {"in": "path", "name": "id", "type": "integer"}},
        "paths": {
            "/find": {
                "post": {
                    "operationId": "find",
                    "parameters": [body],
                    "responses": {"200": {"schema": array(pet)}},
                }
            },
            "/pets/{id}": {
                "parameters": [{"$ref": "#/parameters/id"}],
                "get": {"responses": {"200": {"schema": pet}}},
            },
        },
    }
    server["/v2/find"] = server["/v2/pets/1"] = lambda seen: [PETS[0]] if seen.body else PETS[0]
    ifish("import-openapi", saved(swagger), "find", "/pets/{id}", "-o", "zoo.yaml")
    ifish("run", "zoo.yaml", "--seed", "find-input=Rex")
    assert server.targets == ["/v2/find", "/v2/pets/1"] and data("pet") == PETS[:1]
    assert server.log[0].json() == {"name": "Rex"} and server.log[0].headers["x-key"] == "sesame"
